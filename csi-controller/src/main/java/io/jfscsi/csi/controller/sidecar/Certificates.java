package io.jfscsi.csi.controller.sidecar;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.PrivateKey;
import java.security.SecureRandom;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.spec.PKCS8EncodedKeySpec;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Date;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/**
 * The webhook's self-signed certificates, oldest first. A successor is trusted for a month before
 * it is served, so neither a slow replica nor the API server's cache ever sees an unknown one.
 */
record Certificates(List<Pair> pairs) {
  private static final Duration LIFETIME = Duration.ofDays(365);
  private static final Duration RENEW_BEFORE_END = Duration.ofDays(90);
  private static final Duration RETIRE_BEFORE_END = Duration.ofDays(60);
  private static final Duration CLOCK_SKEW = Duration.ofHours(1);

  record Pair(X509Certificate certificate, PrivateKey key) {
    boolean lastsUntil(Instant time) {
      return certificate.getNotAfter().toInstant().isAfter(time);
    }
  }

  /** Reads a Secret's data. What cannot be read is left out, and so gets replaced. */
  static Certificates fromSecret(Map<String, String> data) {
    List<Pair> pairs = new ArrayList<>();
    for (int i = 0; i < data.size() / 2; i++) {
      try {
        byte[] certificate = Base64.getDecoder().decode(data.getOrDefault(i + ".crt", ""));
        byte[] key = Base64.getDecoder().decode(data.getOrDefault(i + ".key", ""));
        pairs.add(
            new Pair(
                (X509Certificate)
                    CertificateFactory.getInstance("X.509")
                        .generateCertificate(new ByteArrayInputStream(certificate)),
                KeyFactory.getInstance("EC").generatePrivate(new PKCS8EncodedKeySpec(key))));
      } catch (GeneralSecurityException e) {
        break;
      }
    }
    return new Certificates(List.copyOf(pairs));
  }

  Map<String, String> toSecret() throws GeneralSecurityException {
    Map<String, String> data = new HashMap<>();
    for (int i = 0; i < pairs.size(); i++) {
      data.put(i + ".crt", base64(pairs.get(i).certificate().getEncoded()));
      data.put(i + ".key", base64(pairs.get(i).key().getEncoded()));
    }
    return data;
  }

  /** Without those that have expired, and with a successor if one is due. */
  Certificates renewed(String host, Instant now) throws GeneralSecurityException {
    List<Pair> kept = new ArrayList<>(pairs);
    kept.removeIf(pair -> !pair.lastsUntil(now));
    if (kept.isEmpty() || !kept.getLast().lastsUntil(now.plus(RENEW_BEFORE_END))) {
      kept.add(issue(host, now));
    }
    return new Certificates(List.copyOf(kept));
  }

  Pair serving(Instant now) {
    return pairs.stream()
        .filter(pair -> pair.lastsUntil(now.plus(RETIRE_BEFORE_END)))
        .findFirst()
        .orElseGet(pairs::getLast);
  }

  /** All certificates, as a webhook configuration holds them. */
  String caBundle() throws GeneralSecurityException {
    Base64.Encoder lines = Base64.getMimeEncoder(64, new byte[] {'\n'});
    var pem = new StringBuilder();
    for (Pair pair : pairs) {
      pem.append("-----BEGIN CERTIFICATE-----\n")
          .append(lines.encodeToString(pair.certificate().getEncoded()))
          .append("\n-----END CERTIFICATE-----\n");
    }
    return base64(pem.toString().getBytes(US_ASCII));
  }

  private static String base64(byte[] bytes) {
    return Base64.getEncoder().encodeToString(bytes);
  }

  private static Pair issue(String host, Instant now) throws GeneralSecurityException {
    var generator = KeyPairGenerator.getInstance("EC");
    generator.initialize(256);
    KeyPair keys = generator.generateKeyPair();
    var name = new X500Name("CN=jfs-csi-webhook");
    try {
      var signed =
          new JcaX509v3CertificateBuilder(
                  name,
                  new BigInteger(127, new SecureRandom()),
                  Date.from(now.minus(CLOCK_SKEW)),
                  Date.from(now.plus(LIFETIME)),
                  name,
                  keys.getPublic())
              .addExtension(
                  Extension.subjectAlternativeName,
                  false,
                  new GeneralNames(new GeneralName(GeneralName.dNSName, host)))
              .build(new JcaContentSignerBuilder("SHA256withECDSA").build(keys.getPrivate()));
      return new Pair(new JcaX509CertificateConverter().getCertificate(signed), keys.getPrivate());
    } catch (IOException | OperatorCreationException e) {
      throw new GeneralSecurityException("cannot sign the webhook's certificate", e);
    }
  }
}
