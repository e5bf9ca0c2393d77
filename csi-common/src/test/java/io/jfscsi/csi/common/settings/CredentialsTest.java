package io.jfscsi.csi.common.settings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jfscsi.core.FsException;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CredentialsTest {
  private static final Map<String, String> LEAST = Map.of("name", "jfs", "metaurl", "redis/1");

  @Test
  void marginsMeanNothingAndRedisIsTheDefaultEngine() throws FsException {
    var credentials =
        Credentials.parse(Map.of("name", "jfs\n", "metaurl", "\ufeff host:6379/1\r\n"));

    assertThat(credentials.name()).isEqualTo("jfs");
    assertThat(credentials.metaUrl()).isEqualTo("redis://host:6379/1");
    assertThat(credentials.describesStorage()).isFalse();
  }

  @Test
  void formatOptionsComeAfterTheSecretsOwnKeys() throws FsException {
    var credentials = with(Map.of("storage", "file", "format-options", "--storage s3, bucket = b"));

    assertThat(credentials.formatFlag("storage")).contains("s3");
    assertThat(credentials.describesStorage()).isTrue();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"{A: 010, B: no}", "{\"A\": \"010\", \"B\": \"no\"}", "A: 010\r\nB: no\r\n"})
  void variablesStayAsTyped(String envs) throws FsException {
    assertThat(with(Map.of("envs", envs)).environment()).isEqualTo(Map.of("A", "010", "B", "no"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"A=planted", "{A:planted}", "{A: [planted]}", "{A: 'planted"})
  void aRefusalNamesTheKeyAndNotItsValue(String envs) {
    assertThatThrownBy(() -> with(Map.of("envs", envs)))
        .hasMessageContaining("'envs'")
        .hasMessageNotContaining("planted");
  }

  @Test
  void whatIsMissingIsNamed() {
    assertThatThrownBy(() -> Credentials.parse(Map.of()))
        .hasMessageContaining("nodePublishSecretRef");
    assertThatThrownBy(() -> with(Map.of("name", " "))).hasMessageContaining("'name' is missing");
    assertThatThrownBy(() -> Credentials.parse(Map.of("name", "jfs", "token", "t")))
        .hasMessageContaining("Enterprise");
  }

  private static Credentials with(Map<String, String> keys) throws FsException {
    var secret = new HashMap<>(LEAST);
    secret.putAll(keys);
    return Credentials.parse(secret);
  }
}
