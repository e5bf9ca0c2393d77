package io.jfscsi.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.jfscsi.e2e.fixture.Checkout;
import io.jfscsi.e2e.fixture.Command;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class AlertRulesTest {
  @Test
  void eachAlertFiresForItsTroubleAndNotForABusyNode() {
    Path cases = Checkout.file("e2e/src/test/resources/alerts-test.yaml");

    assertThat(Command.of("promtool", "test", "rules", cases).output()).contains("SUCCESS");
  }
}
