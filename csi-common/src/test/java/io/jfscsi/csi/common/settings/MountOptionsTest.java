package io.jfscsi.csi.common.settings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jfscsi.core.FsException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MountOptionsTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "cache-size=2048,writeback",
        " cache-size = 2048 , writeback ,",
        "--cache-size=2048,--writeback",
        "--cache-size 2048\r\n--writeback\r\n",
        "Cache-Size=2048,WRITEBACK",
        "\ufeffcache-size=2048,\u00a0writeback",
        "cache-size=1,_netdev,cache-size=2048,writeback"
      })
  void everySpellingMeansTheSame(String typed) throws FsException {
    assertThat(parse(typed)).hasToString("cache-size=2048,writeback");
  }

  @Test
  void aSwitchCanBeTurnedOffByALaterSource() throws FsException {
    MountOptions options = parse("writeback,ro=TRUE").overriddenBy(parse("writeback=False"));

    assertThat(options.isOn("writeback")).isFalse();
    assertThat(options.isOn("ro")).isTrue();
    assertThat(options.isOn("noexec")).isFalse();
  }

  @Test
  void quotesKeepACommaAndAreNotPartOfTheValue() throws FsException {
    MountOptions options = parse(parse("subdir=\"/a, b\",ro").toString());

    assertThat(options.value("subdir")).contains("/a, b");
    assertThat(options.isOn("ro")).isTrue();
  }

  @Test
  void anUnresolvedTemplateLeavesTheResolvedOptionInForce() throws FsException {
    assertThat(parse("subdir=/blue").overriddenBy(parse("subdir=/${.pvc.name},ro")))
        .hasToString("subdir=/blue,ro");
  }

  @Test
  void shellSyntaxIsTextInAValue() throws FsException {
    assertThat(parse("subdir=/a;$(b)`c`").value("subdir")).contains("/a;$(b)`c`");
  }

  @ParameterizedTest
  @ValueSource(strings = {"ro;reboot", "$(id)=1", "=1", "subdir=a\0b"})
  void aMalformedOptionIsRefused(String typed) {
    assertThatThrownBy(() -> parse(typed)).hasMessageContaining("name or name=value");
  }

  private static MountOptions parse(String typed) throws FsException {
    return MountOptions.parse(List.of(typed));
  }
}
