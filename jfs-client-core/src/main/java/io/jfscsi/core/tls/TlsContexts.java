package io.jfscsi.core.tls;

import io.jfscsi.core.Confinement;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.store.crypto.PemKeys;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509ExtendedTrustManager;
import javax.net.ssl.X509TrustManager;
import org.bouncycastle.openssl.jcajce.JcaPEMKeyConverter;
import org.jspecify.annotations.Nullable;

/** Whom a connection trusts, and with which certificate it presents itself. */
public final class TlsContexts {
  // Where Linux distributions keep the CAs that an administrator has added.
  private static final List<String> SYSTEM_BUNDLES =
      List.of("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt");

  private TlsContexts() {}

  /**
   * The files are PEM. With no file of {@code authorities}, those of Java and of the system count.
   */
  public static SSLContext create(
      boolean verify,
      @Nullable String authorities,
      @Nullable String certificate,
      @Nullable String key,
      Map<String, String> environment)
      throws FsException {
    if (certificate != null || key != null) {
      Confinement.refuse(environment, "a TLS client certificate");
    }
    try {
      TrustManager[] trust =
          verify
              ? trustManagers(authorities(authorities, environment))
              : new TrustManager[] {new TrustAll()};
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(identity(certificate, key).getKeyManagers(), trust, null);
      return context;
    } catch (IOException e) {
      throw new FsException(Errno.EINVAL, "cannot read a TLS file: " + e.getMessage(), e);
    } catch (GeneralSecurityException e) {
      throw new FsException(Errno.EINVAL, "the TLS files are not usable: " + e.getMessage(), e);
    }
  }

  private static List<Certificate> authorities(
      @Nullable String only, Map<String, String> environment)
      throws IOException, GeneralSecurityException {
    if (only != null) {
      return certificates(Path.of(only));
    }
    List<Certificate> all = new ArrayList<>();
    all.addAll(List.of(((X509TrustManager) trustManagers(null)[0]).getAcceptedIssuers()));
    for (String variable : List.of("AWS_CA_BUNDLE", "SSL_CERT_FILE")) {
      if (environment.get(variable) instanceof String file && !file.isEmpty()) {
        all.addAll(certificates(Path.of(file)));
      }
    }
    List<Path> optional = new ArrayList<>(SYSTEM_BUNDLES.stream().map(Path::of).toList());
    for (String folder : environment.getOrDefault("SSL_CERT_DIR", "").split(":", -1)) {
      if (!folder.isEmpty() && Files.isDirectory(Path.of(folder))) {
        try (Stream<Path> files = Files.list(Path.of(folder))) {
          files.forEach(optional::add);
        }
      }
    }
    for (Path file : optional) {
      try {
        all.addAll(certificates(file));
      } catch (IOException | CertificateException e) {
        // Nobody named this file, so it need not exist or hold certificates.
      }
    }
    return all;
  }

  private static TrustManager[] trustManagers(@Nullable List<Certificate> authorities)
      throws IOException, GeneralSecurityException {
    KeyStore store = null;
    if (authorities != null) {
      store = emptyStore();
      for (Certificate authority : authorities) {
        store.setCertificateEntry("ca" + store.size(), authority);
      }
    }
    var factory = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
    factory.init(store);
    return factory.getTrustManagers();
  }

  private static KeyManagerFactory identity(@Nullable String certificate, @Nullable String key)
      throws IOException, GeneralSecurityException, FsException {
    KeyStore store = emptyStore();
    if (certificate != null && key != null) {
      store.setKeyEntry(
          "client",
          new JcaPEMKeyConverter().getPrivateKey(PemKeys.read(Files.readString(Path.of(key)), "")),
          new char[0],
          certificates(Path.of(certificate)).toArray(Certificate[]::new));
    } else if (certificate != null || key != null) {
      throw new FsException(
          Errno.EINVAL, "a TLS client certificate and its key must both be given");
    }
    var factory = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
    factory.init(store, new char[0]);
    return factory;
  }

  private static KeyStore emptyStore() throws IOException, GeneralSecurityException {
    KeyStore store = KeyStore.getInstance("PKCS12");
    store.load(null, null);
    return store;
  }

  private static List<Certificate> certificates(Path file)
      throws IOException, CertificateException {
    // A device or a pipe might never end.
    if (!Files.isRegularFile(file)) {
      throw new NoSuchFileException(file.toString());
    }
    try (InputStream in = Files.newInputStream(file)) {
      List<Certificate> found =
          List.copyOf(CertificateFactory.getInstance("X.509").generateCertificates(in));
      if (found.isEmpty()) {
        throw new CertificateException(file + " holds no certificate");
      }
      return found;
    }
  }

  /** Only the extended kind skips the name check. */
  private static final class TrustAll extends X509ExtendedTrustManager {
    @Override
    public void checkClientTrusted(X509Certificate[] chain, String type) {}

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String type, Socket socket) {}

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String type, SSLEngine engine) {}

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String type) {}

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String type, Socket socket) {}

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String type, SSLEngine engine) {}

    @Override
    public X509Certificate[] getAcceptedIssuers() {
      return new X509Certificate[0];
    }
  }
}
