package io.jfscsi.core.store.crypto;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.store.ObjectStore;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.foreign.MemorySegment;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.Arrays;
import javax.crypto.Cipher;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;

/**
 * Encrypts each object under a fresh key, which travels with it, wrapped by the volume's key: the
 * lengths of wrapped key (2 bytes) and nonce (1), these two, the ciphertext and its tag.
 */
public final class Envelope {
  /** Enough for an RSA key of 16,384 bits. */
  public static final int MAX_OVERHEAD_BYTES = 2100;

  private static final int NONCE_BYTES = 12;

  private final KeyWrap wrap;
  private final DataCipher algorithm;
  private final byte[] keyDigest;
  private final SecureRandom random = new SecureRandom();

  private record Sealer(byte[] header, Cipher cipher) {}

  private Envelope(KeyWrap wrap, DataCipher algorithm, byte[] keyDigest) {
    this.wrap = wrap;
    this.algorithm = algorithm;
    this.keyDigest = keyDigest;
  }

  /** From the setting's {@code EncryptKey} and {@code EncryptAlgo}. */
  public static Envelope of(String pem, String passphrase, String algorithm) throws FsException {
    DataCipher cipher = DataCipher.named(algorithm);
    PrivateKeyInfo key = PemKeys.read(pem, passphrase);
    try {
      byte[] digest = MessageDigest.getInstance("SHA-256").digest(key.getPrivateKey().getOctets());
      return new Envelope(
          Sm2Wrap.accepts(key) ? new Sm2Wrap(key) : new RsaWrap(key), cipher, digest);
    } catch (GeneralSecurityException | IOException e) {
      throw new FsException(
          Errno.EINVAL, "the encryption key is neither an RSA nor an SM2 private key", e);
    }
  }

  public byte[] keyDigest() {
    return keyDigest.clone();
  }

  /** Returns the sealed size. */
  public int seal(MemorySegment plain, MemorySegment into) {
    try {
      Sealer sealer = sealer();
      ByteBuffer out = into.asByteBuffer().put(sealer.header);
      sealer.cipher.doFinal(plain.asByteBuffer(), out);
      return out.position();
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Seals a stream as it is written. */
  public void seal(ObjectStore.Content content, OutputStream out) throws IOException, FsException {
    try {
      Sealer sealer = sealer();
      out.write(sealer.header);
      // CipherOutputStream would hide a failure of its last write.
      content.writeTo(
          new OutputStream() {
            @Override
            public void write(int value) throws IOException {
              write(new byte[] {(byte) value}, 0, 1);
            }

            @Override
            public void write(byte[] bytes, int offset, int length) throws IOException {
              if (sealer.cipher.update(bytes, offset, length) instanceof byte[] sealed) {
                out.write(sealed);
              }
            }
          });
      out.write(sealer.cipher.doFinal());
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Returns the plain size. The name is for the error message. */
  public int open(String name, MemorySegment sealed, MemorySegment into) throws FsException {
    try {
      ByteBuffer in = sealed.asByteBuffer();
      byte[] wrapped = new byte[Short.toUnsignedInt(in.getShort())];
      byte[] nonce = new byte[Byte.toUnsignedInt(in.get())];
      in.get(wrapped).get(nonce);
      return algorithm
          .start(Cipher.DECRYPT_MODE, wrap.unwrap(wrapped), nonce)
          .doFinal(in, into.asByteBuffer());
    } catch (GeneralSecurityException | BufferUnderflowException | IllegalArgumentException e) {
      throw new FsException(
          Errno.EIO, "cannot decrypt " + name + ": it is damaged, or not under this key", e);
    }
  }

  public byte[] open(String name, byte[] sealed) throws FsException {
    byte[] plain = new byte[sealed.length];
    return Arrays.copyOf(
        plain, open(name, MemorySegment.ofArray(sealed), MemorySegment.ofArray(plain)));
  }

  private Sealer sealer() throws GeneralSecurityException {
    byte[] key = new byte[algorithm.keyBytes()];
    byte[] nonce = new byte[NONCE_BYTES];
    random.nextBytes(key);
    random.nextBytes(nonce);
    byte[] wrapped = wrap.wrap(key);
    ByteBuffer header = ByteBuffer.allocate(3 + wrapped.length + NONCE_BYTES);
    header.putShort((short) wrapped.length).put((byte) NONCE_BYTES).put(wrapped).put(nonce);
    return new Sealer(header.array(), algorithm.start(Cipher.ENCRYPT_MODE, key, nonce));
  }
}
