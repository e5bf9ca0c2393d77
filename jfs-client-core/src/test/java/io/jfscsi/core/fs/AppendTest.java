package io.jfscsi.core.fs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.jfscsi.core.meta.AttrChange;
import io.jfscsi.core.meta.Caller;
import io.jfscsi.core.meta.record.Slice;
import io.jfscsi.core.threads.Workers;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Appends of several clients, each of which has some still in its buffer. */
class AppendTest extends FilesFixture {
  @Test
  void clientsThatAppendAtOnceKeepEveryLineWholeAndInTheirOwnOrder() throws Exception {
    List<String> names = List.of("a", "b", "c");
    try (var workers = new Workers(names.size())) {
      for (String name : names) {
        Client client = client();
        Handle log = client.open("log");
        workers.submit(() -> {
          for (int line = 0; line < 300; line++) {
            client.append(log, (name + line + "\n").getBytes(UTF_8));
            if (line % 10 == 9) {
              client.files().flush(log);
            }
          }
        });
      }
      workers.await();
    }
    List<String> lines = new String(client().read("log", 0, MIB), UTF_8).lines().toList();
    assertThat(lines).hasSize(900);
    for (String name : names) {
      assertThat(lines.stream().filter(line -> line.startsWith(name)))
          .isEqualTo(IntStream.range(0, 300).mapToObj(line -> name + line).toList());
    }
  }

  @Test
  void aBufferedAppendFollowsAWriteOrATruncationThatAnotherClientCommitsFirst() throws Exception {
    Client appender = client();
    Client other = client();
    Handle log = appender.open("log");
    byte[] line = bytes(1, 100);
    for (long length : new long[] {Slice.CHUNK_BYTES - 30, 7, 0}) {
      appender.watched().hold();
      appender.append(log, line);
      other.files().setAttributes(Caller.ROOT, log.inode(), new AttrChange().length(length));
      appender.watched().release();
      assertThat(appender.read("log", length, MIB)).isEqualTo(line);
      assertThat(other.read("log", length, MIB)).isEqualTo(line);
      assertThat(appender.files().attributes(log.inode()).attr().length())
          .isEqualTo(length + line.length);
    }
  }

  @Test
  void aStreamOfAppendsRunsOnPastWhatOneSliceHolds() throws Exception {
    Client client = client();
    Handle log = client.open("log");
    byte[] piece = bytes(1, 999_999);
    for (int count = 1; count <= 70; count++) {
      client.append(log, piece);
      assertThat(client.files().attributes(log.inode()).attr().length())
          .isEqualTo((long) count * piece.length);
    }
    for (long index = 0; index < 70; index++) {
      assertSameBytes(
          client.read(log, index * piece.length, piece.length), piece, "piece " + index);
    }
  }
}
