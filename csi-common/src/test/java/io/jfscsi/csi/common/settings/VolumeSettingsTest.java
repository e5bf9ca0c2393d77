package io.jfscsi.csi.common.settings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fabric8.kubernetes.api.model.Quantity;
import io.jfscsi.core.FsException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class VolumeSettingsTest {
  @Test
  void theDirectoryIsTheSubPathBelowTheSubdir() throws FsException {
    var settings =
        VolumeSettings.parse(
            Map.of("subPath", " blue//./data/ ", "mountOptions", "subdir=/ignored,noatime"),
            List.of("--subdir=teams/"));

    assertThat(settings.directory()).hasToString("/teams/blue/data");
    assertThat(settings.options()).hasToString("noatime");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "subPath|a/../../b|..",
        "mountOptions|subdir=../b|..",
        "juicefs/clean-cache|maybe|juicefs/clean-cache",
        "juicefs/mount-delete-delay|soon|juicefs/mount-delete-delay",
        "juicefs/mount-memory-limit|5 gigs|juicefs/mount-memory-limit",
        "juicefs/mount-labels|team=blue|juicefs/mount-labels",
        "juicefs/mount-cache-emptydir|1Gi|juicefs/mount-cache-emptydir",
        "juicefs/mount-cache-inline-volume|[null]|juicefs/mount-cache-inline-volume",
        "juicefs/mount-cache-inline-volume|{|juicefs/mount-cache-inline-volume"
      })
  void anUnclearValueIsRefusedByName(String key, String value, String named) {
    assertThatThrownBy(() -> parse(key, value))
        .isInstanceOf(FsException.class)
        .hasMessageContaining(named);
  }

  @Test
  void valuesAreReadAsPeopleTypeThem() throws FsException {
    assertThat(parse("juicefs/clean-cache", " TRUE\n").cleanCache()).isTrue();
    assertThat(parse("juicefs/mount-delete-delay", "1h30m ").deleteDelay()).hasMinutes(90);
    assertThat(parse("capacity", "2 GiB").capacityBytes()).isEqualTo(2L << 30);
    assertThat(parse("juicefs/mount-cache-emptydir", "memory : 1Gi").caches())
        .containsExactly(new CacheDir.EmptyDir(true, new Quantity("1Gi")));
    assertThat(parse("juicefs/mount-cache-pvc", "a, b,").caches())
        .containsExactly(new CacheDir.Claim("a"), new CacheDir.Claim("b"));
  }

  @Test
  void aKeyWithoutEffectIsReported() throws FsException {
    assertThat(parse("juicefs/mount-memory-limits", "1Gi").notices())
        .containsExactly("the volume's parameter 'juicefs/mount-memory-limits' is unknown");
  }

  @ParameterizedTest
  @CsvSource({"request,8Gi,8Gi,8Gi", "limit,64Mi,64Mi,64Mi", "limit,0,128Mi,", "request,-1,,5Gi"})
  void defaultResourcesGiveWay(String key, String value, String request, String limit)
      throws FsException {
    var resources = parse("juicefs/mount-memory-" + key, value).resources().withDefaults();

    assertThat(Objects.toString(resources.getRequests().get("memory"), null)).isEqualTo(request);
    assertThat(Objects.toString(resources.getLimits().get("memory"), null)).isEqualTo(limit);
  }

  private static VolumeSettings parse(String key, String value) throws FsException {
    return VolumeSettings.parse(Map.of(key, value), List.of());
  }
}
