package io.jfscsi.core.fs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.jfscsi.core.FsException;
import io.jfscsi.core.block.BlockOptions;
import java.time.Duration;
import java.util.Arrays;
import java.util.SplittableRandom;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReadaheadTest extends FilesFixture {
  private static final int LENGTH = 48 * MIB;
  private static final byte[] DATA = bytes(1, LENGTH);

  @BeforeEach
  void writeFile() throws FsException {
    Client writer = client();
    writer.commit(writer.open("file"), 0, DATA);
  }

  private static void read(Client client, Handle handle, int at, int length) throws FsException {
    assertSameBytes(
        client.read(handle, at, length),
        Arrays.copyOfRange(DATA, at, at + length),
        "the read at " + at);
  }

  @ParameterizedTest
  @CsvSource({"0, 4", "0, 128", "67108864, 4", "67108864, 128"})
  void randomReadsFetchLittleMoreThanTheyReturn(long readaheadBytes, int readKib) throws Exception {
    Client client =
        client(new FileOptions(MIB, readaheadBytes, Duration.ZERO), BlockOptions.defaults());
    Handle handle = client.open("file");
    var random = new SplittableRandom(1);
    int reads = 100;
    for (int i = 0; i < reads; i++) {
      read(client, handle, random.nextInt(LENGTH - readKib * KIB), readKib * KIB);
    }
    assertThat(client.watched().fetchedBytes.get()).isLessThan(11L * reads * readKib * KIB / 10);
  }

  @Test
  void aSequentialReaderIsRunAheadOfAndFetchesEachBlockAboutOnce() throws Exception {
    Client client = client();
    Handle handle = client.open("file");
    for (int at = 0; at < LENGTH; at += 128 * KIB) {
      read(client, handle, at, 128 * KIB);
      if (at == 2 * MIB) {
        await().atMost(PATIENCE).until(() -> client.watched().fetchedBytes.get() > 10 * MIB);
      }
    }
    assertThat(client.watched().fetchedBytes.get()).isLessThanOrEqualTo(LENGTH + MIB);
    assertThat(client.watched().requests.get()).isLessThan(LENGTH / MIB + 10);
  }

  @Test
  void requestsThatOvertakeEachOtherStillCountAsSequential() throws Exception {
    Client client = client();
    Handle handle = client.open("file");
    for (int piece = 0; piece < LENGTH / (128 * KIB); piece++) {
      read(client, handle, (piece < 8 ? piece : piece ^ 3) * 128 * KIB, 128 * KIB);
    }
    assertThat(client.watched().requests.get()).isLessThan(LENGTH / MIB + 10);
  }

  @Test
  void aReaderThatTurnsRandomIsNoLongerRunAheadOf() throws Exception {
    int window = 4 * MIB;
    Client client = client(new FileOptions(MIB, window, Duration.ZERO), BlockOptions.defaults());
    Handle handle = client.open("file");
    for (int at = 0; at < 4 * MIB; at += 128 * KIB) {
      read(client, handle, at, 128 * KIB);
    }
    var random = new SplittableRandom(1);
    for (int i = 0; i < 100; i++) {
      read(client, handle, random.nextInt(16 * MIB, LENGTH - MIB), 4 * KIB);
    }
    assertThat(client.watched().fetchedBytes.get()).isLessThan(4 * MIB + window + 2 * MIB);
  }

  @Test
  void aReaderThatSkipsMostOfTheFileDoesNotFetchItAll() throws Exception {
    Client client = client(new FileOptions(MIB, 4 * MIB, Duration.ZERO), BlockOptions.defaults());
    Handle handle = client.open("file");
    for (int at = 0; at < 2 * MIB; at += 128 * KIB) {
      read(client, handle, at, 128 * KIB);
    }
    for (int at = 4 * MIB; at < LENGTH; at += 2 * MIB) {
      read(client, handle, at, 4 * KIB);
    }
    assertThat(client.watched().fetchedBytes.get()).isLessThan(LENGTH / 2);
  }
}
