package io.jfscsi.core.meta;

import static org.assertj.core.api.Assertions.assertThat;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.Entry;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.Node;
import io.jfscsi.core.meta.record.Slice;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

abstract class TrashRules extends MetadataFixture {
  private final Instant later = Instant.now().plus(Duration.ofDays(1));

  @BeforeEach
  void keepTrash() throws FsException {
    configure(json -> json.addProperty("TrashDays", 1));
  }

  private List<String> trashed() throws FsException {
    var all = new ArrayList<String>();
    for (Entry hour : members(new Group.Entries(Inodes.TRASH)).values()) {
      all.addAll(names(hour.inode()));
    }
    return all;
  }

  @Test
  void whatIsRemovedOrReplacedWaitsInTheTrashUntilItExpires() throws FsException {
    long directory = directory(TOP, "d");
    long replaced = file(directory, "old");
    Slice slice = write(replaced, 0, 10);
    long file = file(directory, "n".repeat(255));
    rename(directory, "n".repeat(255), directory, "old", 0);
    rename(directory, "old", directory, "n".repeat(255), 0);
    unlink(directory, "n".repeat(255));
    rmdir(TOP, "d");
    assertThat(names(Inodes.TRASH)).allMatch(hour -> hour.matches("\\d{4}-\\d\\d-\\d\\d-\\d\\d"));
    other.cleanup().trash(Instant.now().minus(Duration.ofHours(1)), _ -> {});
    assertThat(trashed())
        .containsExactlyInAnyOrder(
            "1-" + directory + "-d",
            directory + "-" + replaced + "-old",
            (directory + "-" + file + "-" + "n".repeat(255)).substring(0, 255));
    other.cleanup().trash(later, _ -> {});
    drain();
    assertThat(names(at(".trash"))).isEmpty();
    assertThat(removed).containsExactly(slice.stored());
  }

  @Test
  void onlyRootTakesFromTheTrashAndNobodyAddsToIt() throws FsException {
    long file = create(ALICE, TOP, "f", NewNode.file(0666, 0)).inode();
    file(TOP, "g");
    unlink(TOP, "f");
    long hour = attr(file).parent();
    String name = trashed().getFirst();
    refuses(Errno.EPERM, () -> meta.namespace().unlink(ALICE, hour, name(name)));
    refuses(Errno.EPERM, () -> file(hour, "new"));
    refuses(Errno.EPERM, () -> rename(TOP, "g", hour, "g", 0));
    refuses(Errno.EPERM, () -> other.attributes().set(ROOT, file, new AttrChange().length(0)));
    refuses(
        Errno.EPERM,
        () ->
            meta.contents().requireOpenable(ROOT, new Node(file, attr(file)), Access.WRITE, false));
    rename(hour, name, TOP, "back", 0);
    assertThat(at("back")).isEqualTo(file);
  }

  @Test
  void aTrashedDirectoryTakesEntriesOnlyByRestore() throws FsException {
    long directory = directory(TOP, "d");
    long file = file(directory, "f");
    unlink(directory, "f");
    other.namespace().rmdir(ROOT, TOP, name("d"));
    refuses(Errno.ESTALE, () -> file(directory, "late"));
    rename(
        attr(file).parent(),
        directory + "-" + file + "-f",
        directory,
        "f",
        Namespace.NO_REPLACE | Namespace.RESTORE);
    assertThat(names(directory)).containsExactly("f");
  }

  @Test
  void aNameThatIsLinkedAndRemovedAgainIsKeptOnce() throws FsException {
    long file = file(TOP, "f");
    for (int i = 0; i < 3; i++) {
      link(file, TOP, "again");
      unlink(TOP, "again");
    }
    assertThat(attr(file).nlink()).isEqualTo(1 + trashed().size()).isLessThan(4);
  }

  @Test
  void aFileThatIsLinkedBackOutOfTheTrashCanBeRemovedAgain() throws FsException {
    long file = file(TOP, "f");
    unlink(TOP, "f");
    link(file, TOP, "f");
    unlink(TOP, "f");
    assertThat(attr(file).nlink()).isEqualTo(trashed().size());
  }

  @Test
  void theFlagOrTheCallerCanSkipTheTrash() throws FsException {
    set(file(TOP, "flagged"), new AttrChange().flags(Attr.SKIP_TRASH));
    unlink(TOP, "flagged");
    file(directory(TOP, "tree"), "f");
    meta.trees().remove(ROOT, TOP, name("tree"), true, _ -> {});
    assertThat(trashed()).isEmpty();
  }

  @Test
  void removalGoesOnAfterAnotherClientEmptiedTheTrash() throws FsException {
    file(TOP, "a");
    file(TOP, "b");
    unlink(TOP, "a");
    other.cleanup().trash(later, _ -> {});
    unlink(TOP, "b");
    assertThat(trashed()).singleElement().asString().endsWith("-b");
  }

  @Test
  void compactedSlicesStayForAsLongAsTheTrash() throws FsException {
    long file = file(TOP, "f");
    Slice old = write(file, 0, 10);
    meta.contents()
        .replace(
            file,
            0,
            List.of(old),
            0,
            List.of(new Slice(0, meta.contents().newSliceId(), 10, 0, 10)));
    other.cleanup().delayedSlices(Instant.now().minusSeconds(60));
    drain();
    assertThat(removed).isEmpty();
    other.cleanup().delayedSlices(later);
    drain();
    assertThat(removed).containsExactly(old.stored());
  }
}
