package io.jfscsi.core.fs.state;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.jfscsi.core.linux.Libc;
import java.io.IOException;
import org.junit.jupiter.api.Test;

class SharedStateTest {
  @Test
  void aStateOfAnotherVersionIsRefusedAndLeftAlone() throws IOException {
    int descriptor = SharedState.createDescriptor();
    SharedState state = SharedState.map(descriptor);
    long newer = state.get(SharedState.Word.LAYOUT) + 1;
    state.set(SharedState.Word.LAYOUT, newer);

    assertThatIOException()
        .isThrownBy(() -> SharedState.map(descriptor))
        .withMessageContaining("has version " + (SharedState.VERSION + 1));

    assertThat(state.get(SharedState.Word.LAYOUT)).isEqualTo(newer);
    Libc.CLOSE.call(descriptor);
  }
}
