package io.jfscsi.csi.controller.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import io.jfscsi.core.FsException;
import io.jfscsi.csi.common.settings.Credentials;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ScrubberTest {
  @Test
  void valuesOfASecretAreMaskedWhereverTheyStand() throws FsException {
    var scrubber = new Scrubber();
    scrubber.learn(
        Credentials.parse(
            Map.of(
                "name", "shared",
                "metaurl", "redis://:p@ss word@redis/1",
                "secretkey", "first-key",
                "format-options", "session-token=a-token",
                "envs", "{JFS_RSA_PASSPHRASE: a-phrase, TZ: Europe/Oslo}")));

    assertThat(scrubber.text("  shared: p@ss word, first-key, a-token, a-phrase, Europe/Oslo"))
        .isEqualTo("  shared: ****, ****, ****, ****, Europe/Oslo\n");
  }

  @Test
  void variablesAndScriptsOfAPodAreLeftOut() {
    var container =
        Map.of(
            "env", List.of(Map.of("name", "TOKEN", "value", "hidden")),
            "command", List.of("sh", "-c", "login hidden"),
            "args", List.of("hidden"),
            "image", "jfs-csi");

    assertThat(String.valueOf(Scrubber.tree(List.of(container))))
        .contains("TOKEN", "jfs-csi")
        .doesNotContain("hidden");
  }
}
