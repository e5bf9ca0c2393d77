package io.jfscsi.core.group;

import static org.assertj.core.api.Assertions.assertThat;

import io.jfscsi.core.cache.Block;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class MemberTest {
  private static final List<Block> BLOCKS =
      IntStream.range(0, 8000).mapToObj(n -> new Block(1 + n / 16, n % 16, 1)).toList();

  private static Member member(int seat, long weight) {
    return new Member("id" + seat, "127.0.0.1", 1, seat, weight, "0".repeat(64));
  }

  private static Member owner(List<Member> members, Block block) {
    return Collections.max(members, Comparator.comparingDouble(member -> member.claimOn(block)));
  }

  @Test
  void sharesFollowTheSizesOfTheCaches() {
    List<Member> members = List.of(member(1, 100), member(2, 100), member(3, 200), member(4, 400));
    Map<Member, Long> shares =
        BLOCKS.stream()
            .collect(Collectors.groupingBy(block -> owner(members, block), Collectors.counting()));
    assertThat(members)
        .allSatisfy(member ->
            assertThat(shares.get(member)).isBetween(member.weight() * 9, member.weight() * 11));
  }

  @Test
  void aJoinMovesOnlyTheNewMembersShare() {
    List<Member> after = List.of(member(1, 1), member(2, 1), member(3, 1), member(4, 1));
    assertThat(
            BLOCKS.stream()
                .filter(block -> !owner(after, block).equals(owner(after.subList(0, 3), block))))
        .hasSizeBetween(1800, 2200)
        .allMatch(block -> owner(after, block).equals(after.getLast()));
  }

  @Test
  void readsItsOwnNoteAndNoOtherText() {
    assertThat(Member.parse("id-5", member(-5, 7).note(3))).isEqualTo(member(-5, 7));
    assertThat(Member.parse("id", "something else")).isNull();
  }
}
