package io.jfscsi.core.group;

import io.jfscsi.core.cache.Block;
import java.util.HexFormat;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A member that serves blocks, as it announces itself in the metadata engine.
 *
 * @param id new for each process
 * @param seat what its share of the blocks depends on; it lasts as long as its cache's content
 * @param weight the size of its cache
 * @param secret known to whoever can read the volume's metadata, and needed to ask this member
 */
record Member(String id, String address, int port, long seat, long weight, String secret) {
  private static final Pattern NOTE =
      Pattern.compile("([\\w.:-]+) (\\d{1,5}) ([0-9a-f]{16}) (\\d{1,18}) ([0-9a-f]{64}) .*");

  /** The beat makes each announcement differ from the last. */
  String note(long beat) {
    return String.join(
        " ",
        address,
        Integer.toString(port),
        HexFormat.of().toHexDigits(seat),
        Long.toString(weight),
        secret,
        Long.toString(beat));
  }

  static @Nullable Member parse(String id, String note) {
    Matcher fields = NOTE.matcher(note);
    if (!fields.matches() || Integer.parseInt(fields.group(2)) > 65_535) {
      return null;
    }
    return new Member(
        id,
        fields.group(1),
        Integer.parseInt(fields.group(2)),
        HexFormat.fromHexDigitsToLong(fields.group(3)),
        Long.parseLong(fields.group(4)),
        fields.group(5));
  }

  /** Weighted rendezvous hashing: the member with the strongest claim owns the block. */
  double claimOn(Block block) {
    long hash = mix(mix(block.sliceId() * 1031 + block.index()) ^ seat);
    return weight / -Math.log(((hash >>> 12) + 0.5) / (1L << 52));
  }

  /**
   * The finalizer of SplitMix64. Every member must compute the same, so no library's hash will do.
   */
  private static long mix(long value) {
    long mixed = (value ^ value >>> 30) * 0xbf58476d1ce4e5b9L;
    mixed = (mixed ^ mixed >>> 27) * 0x94d049bb133111ebL;
    return mixed ^ mixed >>> 31;
  }

  /** Leaves out the secret. */
  @Override
  public String toString() {
    return address + ":" + port;
  }
}
