package io.jfscsi.core.store.crypto;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import java.security.GeneralSecurityException;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/** The ciphers for an object's bytes. */
enum DataCipher {
  AES,
  CHACHA20,
  SM4;

  static DataCipher named(String name) throws FsException {
    return switch (name) {
      case "", "aes256gcm-rsa" -> AES;
      case "chacha20-rsa" -> CHACHA20;
      case "sm4gcm" -> SM4;
      default ->
          throw new FsException(
              Errno.ENOTSUP,
              "encryption '"
                  + name
                  + "' is not supported: use aes256gcm-rsa, chacha20-rsa or sm4gcm");
    };
  }

  int keyBytes() {
    return this == SM4 ? 16 : 32;
  }

  Cipher start(int mode, byte[] key, byte[] nonce) throws GeneralSecurityException {
    Cipher cipher =
        switch (this) {
          case AES -> Cipher.getInstance("AES/GCM/NoPadding");
          case CHACHA20 -> Cipher.getInstance("ChaCha20-Poly1305");
          case SM4 -> Cipher.getInstance("SM4/GCM/NoPadding", BouncyCastle.PROVIDER);
        };
    cipher.init(
        mode,
        new SecretKeySpec(key, name()),
        this == CHACHA20 ? new IvParameterSpec(nonce) : new GCMParameterSpec(128, nonce));
    return cipher;
  }
}
