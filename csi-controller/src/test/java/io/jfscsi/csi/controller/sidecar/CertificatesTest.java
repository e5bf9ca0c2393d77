package io.jfscsi.csi.controller.sidecar;

import static org.assertj.core.api.Assertions.assertThat;

import java.security.GeneralSecurityException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.Map;
import org.junit.jupiter.api.Test;

class CertificatesTest {
  @Test
  void aCertificateIsTrustedLongBeforeItIsServedAndNeverServedNearItsEnd()
      throws GeneralSecurityException {
    Instant start = Instant.parse("2030-01-01T00:00:00Z");
    Certificates stored = Certificates.fromSecret(Map.of()).renewed("webhook", start);
    var served = new HashSet<>();
    for (int day = 20; day < 1000; day += 20) {
      Instant now = start.plus(Duration.ofDays(day));
      Certificates renewed = Certificates.fromSecret(stored.toSecret()).renewed("webhook", now);
      Certificates.Pair serving = renewed.serving(now);

      assertThat(stored.pairs())
          .map(Certificates.Pair::certificate)
          .contains(serving.certificate());
      assertThat(serving.lastsUntil(now.plus(Duration.ofDays(30)))).isTrue();
      assertThat(renewed.pairs()).hasSizeLessThan(3);
      served.add(serving.certificate());
      stored = renewed;
    }
    assertThat(served).hasSizeGreaterThan(2);
  }

  @Test
  void aDamagedSecretIsReplaced() throws GeneralSecurityException {
    assertThat(
            Certificates.fromSecret(Map.of("0.crt", "AAAA", "0.key", "AAAA"))
                .renewed("webhook", Instant.now())
                .pairs())
        .hasSize(1);
  }
}
