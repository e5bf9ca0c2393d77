package io.jfscsi.core.store.crypto;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.InvalidKeyException;
import java.security.Key;
import java.security.KeyFactory;
import java.security.interfaces.RSAPrivateCrtKey;
import java.security.spec.MGF1ParameterSpec;
import java.security.spec.PKCS8EncodedKeySpec;
import java.security.spec.RSAPublicKeySpec;
import javax.crypto.Cipher;
import javax.crypto.spec.OAEPParameterSpec;
import javax.crypto.spec.PSource;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;

/** RSA with OAEP. */
final class RsaWrap implements KeyWrap {
  private static final OAEPParameterSpec OAEP =
      new OAEPParameterSpec(
          "SHA-256",
          "MGF1",
          MGF1ParameterSpec.SHA256,
          new PSource.PSpecified("keys".getBytes(US_ASCII)));

  private final Key privateKey;
  private final Key publicKey;

  RsaWrap(PrivateKeyInfo info) throws GeneralSecurityException, IOException {
    KeyFactory factory = KeyFactory.getInstance("RSA");
    privateKey = factory.generatePrivate(new PKCS8EncodedKeySpec(info.getEncoded()));
    if (!(privateKey instanceof RSAPrivateCrtKey key) || key.getModulus().bitLength() < 1024) {
      throw new InvalidKeyException("the key is too short, or lacks its public half");
    }
    publicKey =
        factory.generatePublic(new RSAPublicKeySpec(key.getModulus(), key.getPublicExponent()));
  }

  @Override
  public byte[] wrap(byte[] dataKey) throws GeneralSecurityException {
    return apply(Cipher.ENCRYPT_MODE, publicKey, dataKey);
  }

  @Override
  public byte[] unwrap(byte[] wrapped) throws GeneralSecurityException {
    return apply(Cipher.DECRYPT_MODE, privateKey, wrapped);
  }

  private static byte[] apply(int mode, Key key, byte[] input) throws GeneralSecurityException {
    Cipher cipher = Cipher.getInstance("RSA/ECB/OAEPPadding");
    cipher.init(mode, key, OAEP);
    return cipher.doFinal(input);
  }
}
