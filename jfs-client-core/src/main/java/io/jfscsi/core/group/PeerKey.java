package io.jfscsi.core.group;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.jfscsi.core.store.Segments;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.HexFormat;
import javax.crypto.Cipher;
import javax.crypto.Mac;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/**
 * Proves that a request to one member, and its answer, come from holders of the volume's
 * credentials. An answer is bound to its request. For an encrypted volume the key also depends on
 * the private key, and answers are encrypted.
 */
final class PeerKey {
  static final String HEADER = "X-Jfs-Proof";
  private static final int TAG_BYTES = 16;
  private static final SecureRandom RANDOM = new SecureRandom();

  private final byte[] key;
  private final boolean encrypts;

  PeerKey(String memberSecret, String volumeUuid, byte[] volumeKeyDigest) {
    key =
        mac(
            memberSecret.getBytes(US_ASCII),
            "cache group " + volumeUuid + " " + HexFormat.of().formatHex(volumeKeyDigest));
    encrypts = volumeKeyDigest.length > 0;
  }

  static String randomHex(int bytes) {
    byte[] random = new byte[bytes];
    RANDOM.nextBytes(random);
    return HexFormat.of().formatHex(random);
  }

  boolean encrypts() {
    return encrypts;
  }

  int sealedBytes(long plainBytes) {
    return (int) plainBytes + TAG_BYTES;
  }

  String signRequest(String target) {
    return sign("request " + target);
  }

  String signAnswer(String target, MemorySegment body) {
    return sign("answer " + target + " " + Segments.crc32c(body));
  }

  static boolean matches(String expected, String given) {
    return MessageDigest.isEqual(expected.getBytes(UTF_8), given.getBytes(UTF_8));
  }

  /**
   * Returns the salt that {@link #open} needs. It is new each time, so a replayed request reuses no
   * key.
   */
  String seal(String target, MemorySegment plain, MemorySegment into) throws IOException {
    String salt = randomHex(16);
    crypt(Cipher.ENCRYPT_MODE, target + " " + salt, plain, into);
    return salt;
  }

  void open(String target, String salt, MemorySegment sealed, MemorySegment into)
      throws IOException {
    crypt(Cipher.DECRYPT_MODE, target + " " + salt, sealed, into);
  }

  private void crypt(int mode, String context, MemorySegment from, MemorySegment to)
      throws IOException {
    try {
      Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
      // The key serves one message, so its nonce may be fixed.
      cipher.init(
          mode,
          new SecretKeySpec(mac(key, "body " + context), "AES"),
          new GCMParameterSpec(TAG_BYTES * 8, new byte[12]));
      cipher.doFinal(from.asByteBuffer(), to.asByteBuffer());
    } catch (GeneralSecurityException e) {
      throw new IOException("the answer is damaged or not authentic", e);
    }
  }

  private String sign(String text) {
    return HexFormat.of().formatHex(mac(key, text));
  }

  private static byte[] mac(byte[] key, String text) {
    try {
      Mac mac = Mac.getInstance("HmacSHA256");
      mac.init(new SecretKeySpec(key, "HmacSHA256"));
      return mac.doFinal(text.getBytes(UTF_8));
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }
}
