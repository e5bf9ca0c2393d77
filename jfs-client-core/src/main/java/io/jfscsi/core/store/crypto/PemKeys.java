package io.jfscsi.core.store.crypto;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import java.io.IOException;
import java.io.StringReader;
import java.util.stream.Collectors;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.openssl.PEMEncryptedKeyPair;
import org.bouncycastle.openssl.PEMKeyPair;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.openssl.bc.BcPEMDecryptorProvider;
import org.bouncycastle.pkcs.PKCS8EncryptedPrivateKeyInfo;
import org.bouncycastle.pkcs.PKCSException;
import org.bouncycastle.pkcs.jcajce.JcePKCSPBEInputDecryptorProviderBuilder;

/** Reads a private key in PEM: PKCS #1 or #8, plain or under a passphrase. */
public final class PemKeys {
  private PemKeys() {}

  public static PrivateKeyInfo read(String pem, String passphrase) throws FsException {
    // A key that was pasted into YAML is often indented.
    String text =
        pem.replace("\ufeff", "").lines().map(String::strip).collect(Collectors.joining("\n"));
    try (var parser = new PEMParser(new StringReader(text))) {
      for (Object item; (item = parser.readObject()) != null; ) {
        if (item instanceof PrivateKeyInfo key) {
          return key;
        } else if (item instanceof PEMKeyPair pair) {
          return pair.getPrivateKeyInfo();
        } else if (item instanceof PEMEncryptedKeyPair
            || item instanceof PKCS8EncryptedPrivateKeyInfo) {
          return decrypt(item, passphrase.toCharArray());
        }
      }
    } catch (IOException | RuntimeException e) {
      throw new FsException(Errno.EINVAL, "the private key's PEM text is damaged", e);
    }
    throw new FsException(Errno.EINVAL, "the PEM text holds no private key");
  }

  private static PrivateKeyInfo decrypt(Object item, char[] passphrase) throws FsException {
    if (passphrase.length == 0) {
      throw new FsException(
          Errno.EACCES, "the private key needs its passphrase in JFS_RSA_PASSPHRASE");
    }
    try {
      if (item instanceof PEMEncryptedKeyPair pair) {
        return pair.decryptKeyPair(new BcPEMDecryptorProvider(passphrase)).getPrivateKeyInfo();
      }
      var decryptor =
          new JcePKCSPBEInputDecryptorProviderBuilder().setProvider(BouncyCastle.PROVIDER);
      return ((PKCS8EncryptedPrivateKeyInfo) item)
          .decryptPrivateKeyInfo(decryptor.build(passphrase));
    } catch (IOException | PKCSException | RuntimeException e) {
      throw new FsException(Errno.EACCES, "JFS_RSA_PASSPHRASE does not open the private key", e);
    }
  }
}
