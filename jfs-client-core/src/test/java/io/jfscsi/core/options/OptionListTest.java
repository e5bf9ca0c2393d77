package io.jfscsi.core.options;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jfscsi.core.FsException;
import io.jfscsi.core.block.WritebackOptions;
import io.jfscsi.core.group.GroupOptions;
import io.jfscsi.core.meta.AtimeMode;
import io.jfscsi.core.meta.MetaOptions;
import io.jfscsi.core.store.StoreOptions;
import io.jfscsi.core.volume.VolumeOptions;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class OptionListTest {
  private static ClientFlags flags(String... texts) throws FsException {
    return OptionList.of(List.of(texts)).flags();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "cache-size=2048,writeback,allow_other",
        " cache-size = 2Gi , writeback ,, allow_other,",
        "--cache-size 2G,--writeback=true,allow_other",
        "\ufeffcache-size=\"2GiB\"\r\nwriteback\r\nallow_other\r\n",
        "defaults,_netdev,x-systemd.automount,cache-size=1,cache-size='2048',writeback,allow_other"
      })
  void takesOptionsAsPeopleWriteThem(String text) throws Exception {
    ClientFlags flags = flags(text);
    assertThat(flags.cache().sizeBytes()).isEqualTo(2L << 30);
    assertThat(flags.writeback() && flags.fuse().options().allowOther()).isTrue();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "cache-sise=1|cache-sise",
        "cache-size|needs a value",
        "cache-size=lots|'lots' is not a size",
        "writeback=maybe|writeback",
        "cache-eviction=fifo|none, 2-random, lru",
        "free-space-ratio=10|below 1",
        "upload-hours=9-25|range of hours",
        "root-squash=nobody|UID:GID",
        "backup-meta=1m|5m",
        "max-uploads=0|max-uploads",
        "max-deletes=-1|max-deletes",
        "subdir=a/../..|subdir",
        "consul=host|--consul is not supported",
        "sort-dir|--sort-dir is not supported",
        "no-sharing|--cache-group",
        "cache-group=a,cache-size=0|needs a cache",
        "metrics=9567|HOST:PORT",
        "max-fuse-io=128|4K",
        "buffer-size=50%|buffer-size",
        "fd=3|'fd'",
        "o=ro|'o'"
      })
  void refusesInOneLineThatNamesTheCause(String text, String cause) {
    assertThatThrownBy(() -> flags(text))
        .isInstanceOf(FsException.class)
        .hasMessageContaining(cause)
        .hasMessageNotContaining("\n");
  }

  @Test
  void doesNotRepeatTheValueOfAnUnknownOption() {
    assertThatThrownBy(() -> flags("secret-key=hunter2"))
        .hasMessage("unknown mount option 'secret-key'");
  }

  @Test
  void defaultsAreThoseOfTheLibrary() throws Exception {
    VolumeOptions options = flags().volumeOptions();
    assertThat(options.meta()).isEqualTo(MetaOptions.defaults());
    assertThat(options.store()).isEqualTo(StoreOptions.defaults());
    assertThat(options.blocks().cache().sizeBytes()).isEqualTo(100L << 30);
    assertThat(flags().notices()).isEmpty();
  }

  @Test
  void eachFlagReachesItsLayer() throws Exception {
    VolumeOptions options =
        flags(
                "ro,relatime,attrcacheto=0.5,prefix-internal,heartbeat=1ms,upload-limit=1.5G,io-retries=2,max-deletes=0",
                "cache-dir=/a,/b:/c,writeback,upload-hours=22-6,cache-group=train")
            .volumeOptions();
    assertThat(options.meta())
        .extracting(
            MetaOptions::readOnly,
            MetaOptions::atimeMode,
            MetaOptions::cacheTime,
            MetaOptions::trashName,
            MetaOptions::heartbeat)
        .containsExactly(
            true, AtimeMode.RELATIME, Duration.ofMillis(500), ".jfs.trash", Duration.ofSeconds(1));
    assertThat(options.store().overrides()).isEqualTo(Map.of("UploadLimit", "1500"));
    assertThat(options.engine().retryBudget()).isEqualTo(Duration.ofMinutes(1));
    assertThat(options.blocks().deleting()).isFalse();
    assertThat(options.blocks().cache().directories()).containsExactly("/a", "/b", "/c");
    assertThat(options.blocks().writeback())
        .isEqualTo(new WritebackOptions(true, 0, Duration.ZERO, 22, 6, 1000));
    assertThat(options.blocks().group()).isEqualTo(GroupOptions.named("train"));
  }

  @Test
  void saysWhichFlagsHaveNoEffect() throws Exception {
    ClientFlags flags =
        flags(
            "readdir-cache,fast-statfs,no-usage-report,writeback_cache,writeback,cache-dir=memory");
    assertThat(flags.notices())
        .extracting(line -> line.split(" ", -1)[0])
        .containsExactly("--readdir-cache", "--fast-statfs", "-o", "--writeback");
    assertThat(flags.volumeOptions().blocks().writeback().enabled()).isFalse();
  }

  @Test
  void keepsTheLogsOptionsApart() throws Exception {
    OptionList list = OptionList.of(List.of("verbose,log=/tmp/a.log,no-bgjob"));
    assertThat(list.arguments()).containsExactly("--no-bgjob");
    assertThat(list.processArguments()).containsExactly("--verbose", "--log=/tmp/a.log");
    assertThat(list.logLevel()).isEqualTo("debug");
  }

  @ParameterizedTest
  @ValueSource(strings = {"a b", "a,writeback", "@file", "${env:HOME}", "--read-only", "a=b"})
  void aValueStaysText(String subdir) throws Exception {
    ClientFlags flags =
        OptionList.of(OptionList.of(List.of()).with("subdir", "/" + subdir).items()).flags();
    assertThat(flags.subdir()).isEqualTo("/" + subdir);
    assertThat(flags.writeback() || flags.readOnly()).isFalse();
  }
}
