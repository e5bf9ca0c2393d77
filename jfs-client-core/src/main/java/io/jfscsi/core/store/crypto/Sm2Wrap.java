package io.jfscsi.core.store.crypto;

import java.io.IOException;
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import org.bouncycastle.asn1.ASN1Encodable;
import org.bouncycastle.asn1.ASN1Integer;
import org.bouncycastle.asn1.ASN1OctetString;
import org.bouncycastle.asn1.ASN1Sequence;
import org.bouncycastle.asn1.DEROctetString;
import org.bouncycastle.asn1.DERSequence;
import org.bouncycastle.asn1.gm.GMObjectIdentifiers;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.asn1.sec.ECPrivateKey;
import org.bouncycastle.asn1.x509.AlgorithmIdentifier;
import org.bouncycastle.crypto.InvalidCipherTextException;
import org.bouncycastle.crypto.ec.CustomNamedCurves;
import org.bouncycastle.crypto.engines.SM2Engine;
import org.bouncycastle.crypto.params.ECDomainParameters;
import org.bouncycastle.crypto.params.ECPrivateKeyParameters;
import org.bouncycastle.crypto.params.ECPublicKeyParameters;
import org.bouncycastle.crypto.params.ParametersWithRandom;
import org.bouncycastle.util.Arrays;

/** SM2, with the ciphertext as the ASN.1 sequence of x, y, hash and encrypted bytes. */
final class Sm2Wrap implements KeyWrap {
  // The engine's own form: a mark byte, then x, y and the hash of this size each, then the rest.
  private static final int FIELD = 32;

  private final ECDomainParameters curve =
      new ECDomainParameters(CustomNamedCurves.getByName("sm2p256v1"));
  private final ECPrivateKeyParameters privateKey;
  private final ParametersWithRandom publicKey;

  Sm2Wrap(PrivateKeyInfo info) throws IOException {
    BigInteger secret = ECPrivateKey.getInstance(info.parsePrivateKey()).getKey();
    privateKey = new ECPrivateKeyParameters(secret, curve);
    publicKey =
        new ParametersWithRandom(
            new ECPublicKeyParameters(curve.getG().multiply(secret), curve), new SecureRandom());
  }

  static boolean accepts(PrivateKeyInfo info) {
    AlgorithmIdentifier algorithm = info.getPrivateKeyAlgorithm();
    return GMObjectIdentifiers.sm2p256v1.equals(algorithm.getAlgorithm())
        || GMObjectIdentifiers.sm2p256v1.equals(algorithm.getParameters());
  }

  @Override
  public byte[] wrap(byte[] dataKey) throws GeneralSecurityException {
    var engine = new SM2Engine(SM2Engine.Mode.C1C3C2);
    engine.init(true, publicKey);
    try {
      byte[] raw = engine.processBlock(dataKey, 0, dataKey.length);
      ASN1Encodable[] parts = {
        new ASN1Integer(new BigInteger(1, raw, 1, FIELD)),
        new ASN1Integer(new BigInteger(1, raw, 1 + FIELD, FIELD)),
        new DEROctetString(Arrays.copyOfRange(raw, 1 + 2 * FIELD, 1 + 3 * FIELD)),
        new DEROctetString(Arrays.copyOfRange(raw, 1 + 3 * FIELD, raw.length))
      };
      return new DERSequence(parts).getEncoded();
    } catch (InvalidCipherTextException | IOException e) {
      throw new GeneralSecurityException(e);
    }
  }

  @Override
  public byte[] unwrap(byte[] wrapped) throws GeneralSecurityException {
    var engine = new SM2Engine(SM2Engine.Mode.C1C3C2);
    engine.init(false, privateKey);
    try {
      ASN1Sequence parts = ASN1Sequence.getInstance(wrapped);
      BigInteger x = ASN1Integer.getInstance(parts.getObjectAt(0)).getPositiveValue();
      BigInteger y = ASN1Integer.getInstance(parts.getObjectAt(1)).getPositiveValue();
      byte[] raw =
          Arrays.concatenate(
              curve.getCurve().createPoint(x, y).getEncoded(false),
              ASN1OctetString.getInstance(parts.getObjectAt(2)).getOctets(),
              ASN1OctetString.getInstance(parts.getObjectAt(3)).getOctets());
      return engine.processBlock(raw, 0, raw.length);
    } catch (InvalidCipherTextException | RuntimeException e) {
      throw new GeneralSecurityException(e);
    }
  }
}
