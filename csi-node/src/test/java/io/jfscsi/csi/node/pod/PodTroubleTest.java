package io.jfscsi.csi.node.pod;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PodTroubleTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "{phase: Failed, reason: OutOfpods, message: no slot}|OutOfpods: no slot); make room",
        "{containerStatuses: [{state: {terminated: {reason: OOMKilled, exitCode: 137}}}]}|raise juicefs/mount-memory-limit",
        "{containerStatuses: [{state: {terminated: {exitCode: 2, message: \"a\\nb\\n\"}}}]}|code 2 (b)",
        "{initContainerStatuses: [{state: {waiting: {reason: ErrImagePull}}}]}|cannot start (ErrImagePull"
      })
  void theCauseIsNamed(String status, String cause) {
    assertThat(troubleOf(status).orElseThrow()).contains(cause);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "null",
        "{containerStatuses: [{state: {waiting: {reason: ContainerCreating}}}]}",
        "{initContainerStatuses: [{state: {terminated: {exitCode: 0}}}]}"
      })
  void startingIsNoTrouble(String status) {
    assertThat(troubleOf(status)).isEmpty();
  }

  private static Optional<String> troubleOf(String status) {
    return PodTrouble.of(
        Launch.JSON.unmarshal("apiVersion: v1\nkind: Pod\nstatus: " + status, Pod.class));
  }
}
