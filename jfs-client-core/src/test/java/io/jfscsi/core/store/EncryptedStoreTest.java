package io.jfscsi.core.store;

import static io.jfscsi.core.testing.Samples.assertFails;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.testing.MinioServer;
import io.jfscsi.core.testing.Samples;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class EncryptedStoreTest extends StoreContract {
  @TempDir Path folder;

  private Setting plain(String suffix) {
    return MinioServer.setting("file", folder + "/bucket" + suffix + "/");
  }

  @Override
  Setting newVolume(String suffix) throws IOException {
    return Samples.encrypted(plain(suffix), "rsa-pkcs1.pem", "");
  }

  @ParameterizedTest
  @CsvSource({"rsa-pkcs1.pem,aes256gcm-rsa", "rsa-pkcs8.pem,chacha20-rsa", "sm2.pem,sm4gcm"})
  void hidesTheBytesAndNoticesAnyChange(String key, String algorithm) throws Exception {
    ObjectStore sealed = open(Samples.encrypted(plain(""), key, algorithm));
    ObjectStore raw = open(plain(""));
    sealed.put("key", "a secret".getBytes(UTF_8));
    assertThat(sealed.get("key")).asString(UTF_8).isEqualTo("a secret");
    byte[] stored = raw.get("key");
    assertThat(stored).asString(ISO_8859_1).doesNotContain("secret");
    for (int at :
        new int[] {0, 2, 3, 20, stored.length - 30, stored.length - 20, stored.length - 1}) {
      byte[] changed = stored.clone();
      changed[at] ^= 0x40;
      raw.put("key", changed);
      assertFails(Errno.EIO, "cannot decrypt", () -> sealed.get("key"));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "wrong"})
  void namesThePassphraseThatItLacks(String passphrase) {
    assertThatThrownBy(() ->
            open(
                newVolume(""),
                StoreOptions.defaults().withEnvironment(Map.of("JFS_RSA_PASSPHRASE", passphrase))))
        .isInstanceOf(FsException.class)
        .hasMessageContaining("JFS_RSA_PASSPHRASE");
  }
}
