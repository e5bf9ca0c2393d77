package io.jfscsi.core.cache;

import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * The end of a staged file whose tier is not 0: a mark, a length and the MessagePack map {@code
 * {tier, pad}}. Its size is a multiple of 4 exactly if checksums precede it.
 */
final class TierFooter {
  static final int MAX_BYTES = 4 + 0xffff;
  private static final short MARK = 0x4653;
  private static final byte[] TIER = {(byte) 0xa4, 't', 'i', 'e', 'r'};
  private static final byte[] PAD = {(byte) 0xa3, 'p', 'a', 'd', (byte) 0xc4};
  private static final byte MAP_OF_TWO = (byte) 0x82;
  private static final byte UINT8 = (byte) 0xcc;

  private TierFooter() {}

  static byte[] encode(int tier, boolean afterChecksums) {
    if (tier == 0) {
      return new byte[0];
    }
    int pad = afterChecksums ? 2 : 0;
    int length = 4 + TIER.length + PAD.length + pad;
    return ByteBuffer.allocate(4 + length)
        .putShort(MARK)
        .putShort((short) length)
        .put(MAP_OF_TWO)
        .put(TIER)
        .put(UINT8)
        .put((byte) tier)
        .put(PAD)
        .put((byte) pad)
        .array();
  }

  static int decode(ByteBuffer footer) throws IOException {
    if (!footer.hasRemaining()) {
      return 0;
    }
    if (footer.remaining() > 4 && footer.getShort() == MARK) {
      for (int at = 4; at + TIER.length < footer.limit(); at++) {
        if (footer.slice(at, TIER.length).equals(ByteBuffer.wrap(TIER))) {
          int value = at + TIER.length;
          return footer.get(
              footer.get(value) == UINT8 && value + 1 < footer.limit() ? value + 1 : value);
        }
      }
    }
    throw new IOException("the file's footer is damaged");
  }
}
