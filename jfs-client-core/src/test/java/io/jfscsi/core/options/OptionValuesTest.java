package io.jfscsi.core.options;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine.TypeConversionException;

class OptionValuesTest {
  @ParameterizedTest
  @CsvSource({
    "100G,107374182400",
    "100Gi,107374182400",
    "' 100 gib ',107374182400",
    "100GB,107374182400",
    "1.5k,1536",
    "2,2097152",
    "7B,7",
    "0,0"
  })
  void readsSizes(String text, long bytes) {
    assertThat(OptionValues.size(text, OptionValues.MIB)).isEqualTo(bytes);
  }

  @ParameterizedTest
  @CsvSource({"90s,PT90S", "1h30m,PT90M", "1d 12h,PT36H", "1.5,PT1.5S", "100ms,PT0.1S", "0,PT0S"})
  void readsDurations(String text, Duration time) {
    assertThat(OptionValues.duration(text)).isEqualTo(time);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "-1", "1,5", "ten", "1x", "1h30", "1e3", "99999999999999999999"})
  void neverTakesNonsenseAsZero(String text) {
    assertThatThrownBy(() -> OptionValues.size(text, 1))
        .isInstanceOf(TypeConversionException.class);
    assertThatThrownBy(() -> OptionValues.duration(text))
        .isInstanceOf(TypeConversionException.class);
    assertThatThrownBy(() -> OptionValues.megabits(text))
        .isInstanceOf(TypeConversionException.class);
  }
}
