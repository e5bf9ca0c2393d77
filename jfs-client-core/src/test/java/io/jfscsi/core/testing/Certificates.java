package io.jfscsi.core.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Path;

/**
 * A private authority, and a certificate that it signed for 127.0.0.1 and store.test, as PEM files.
 */
public record Certificates(Path authority, Path certificate, Path key) {
  public static Certificates createIn(Path folder) throws IOException, InterruptedException {
    request(folder, "-subj /CN=authority -keyout ca.key -out ca.crt");
    request(
        folder,
        "-subj /CN=server -keyout tls.key -out tls.crt -CA ca.crt -CAkey ca.key"
            + " -addext subjectAltName=IP:127.0.0.1,DNS:store.test -addext basicConstraints=CA:FALSE");
    return new Certificates(
        folder.resolve("ca.crt"), folder.resolve("tls.crt"), folder.resolve("tls.key"));
  }

  private static void request(Path folder, String arguments)
      throws IOException, InterruptedException {
    String command =
        "openssl req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:P-256 " + arguments;
    Process openssl =
        new ProcessBuilder(command.split(" "))
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .start();
    String output = new String(openssl.getInputStream().readAllBytes(), UTF_8);
    if (openssl.waitFor() != 0) {
      throw new IOException("openssl failed: " + output);
    }
  }
}
