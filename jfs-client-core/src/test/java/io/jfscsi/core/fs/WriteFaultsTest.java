package io.jfscsi.core.fs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.block.BlockOptions;
import io.jfscsi.core.meta.record.Slice;
import java.io.ByteArrayOutputStream;
import java.time.Duration;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class WriteFaultsTest extends FilesFixture {
  @Test
  void afterAFailedUploadOthersSeeAPrefixAndNeverZeros() throws Exception {
    Client writer = client();
    Handle log = writer.open("log");
    byte[] first = bytes(1, 100);
    writer.commit(log, 0, first);
    int requests = writer.watched().requests.get();

    // A full block is uploaded at once. It fails; the next write's upload would succeed.
    writer.watched().down = true;
    writer.write(log, first.length, bytes(2, MIB));
    await()
        .atMost(PATIENCE)
        .until(() -> writer.files().attributes(log.inode()).attr().length() == first.length);
    writer.watched().down = false;

    assertThat(writer.watched().requests).hasValueGreaterThan(requests);
    assertEio(() -> writer.write(log, first.length + MIB, bytes(3, 100)));
    assertEio(() -> writer.files().flush(log));
    assertThat(client().read("log", 0, 2 * MIB)).isEqualTo(first);

    Handle again = writer.open("log");
    writer.append(again, first);
    writer.files().flush(again);
    assertThat(client().read("log", first.length, MIB)).isEqualTo(first);
  }

  @Test
  void aWriteThatIsUploadedBehindAFailedOneIsNotCommitted() throws Exception {
    Client writer = client();
    Handle log = writer.open("log");
    writer.watched().hold();
    // Reaching a chunk's end closes a batch, so the second write is in a batch of its own.
    writer.write(log, Slice.CHUNK_BYTES - 200 * KIB, bytes(1, 200 * KIB));
    await().atMost(PATIENCE).until(() -> writer.watched().requests.get() == 1);
    writer.watched().failHeld();
    writer.write(log, Slice.CHUNK_BYTES, bytes(2, MIB));
    await().atMost(PATIENCE).until(() -> writer.watched().tiers.size() == 1);

    writer.watched().release();

    assertEio(() -> writer.files().flush(log));
    assertThat(client().read("log", 0, 1)).isEmpty();
  }

  @Test
  void aLostObjectReadsAsAnErrorNotAsZeros() throws Exception {
    Client writer = client();
    Handle handle = writer.open("file");
    writer.commit(handle, 0, bytes(1, 100));
    writer.volume().blocks().deleteSlice(writer.records(handle).getFirst().id(), 100);

    assertEio(() -> client().read("file", 0, 100));
  }

  @Test
  void aStalledStoreHoldsTheWriterBackAtItsBudget() throws Exception {
    int budget = 4 * MIB;
    Client client = client(new FileOptions(budget, 0, Duration.ZERO), BlockOptions.defaults());
    Handle handle = client.open("table");
    byte[] model = new byte[16 * MIB];
    var accepted = new AtomicLong();
    client.watched().hold();
    var writing =
        new FutureTask<>(() -> {
          var random = new SplittableRandom(1);
          while (accepted.get() < 3L * budget) {
            byte[] page = bytes(random.nextLong(), 4 * KIB);
            int at = random.nextInt(model.length / page.length) * page.length;
            client.write(handle, at, page);
            System.arraycopy(page, 0, model, at, page.length);
            accepted.addAndGet(page.length);
          }
          return true;
        });
    Thread thread = Thread.ofPlatform().daemon().start(writing);

    await()
        .atMost(PATIENCE)
        .until(() ->
            writing.isDone()
                || (accepted.get() > 0 && thread.getState() == Thread.State.TIMED_WAITING));
    assertThat(accepted.get()).isBetween(1L, (long) budget);
    client.watched().release();

    assertThat(writing.get()).isTrue();
    client.files().flush(handle);
    byte[] stored = client().read("table", 0, model.length);
    assertSameBytes(Arrays.copyOf(stored, model.length), model, "the file");
  }

  @Test
  void everyWriteThatAClosingClientAcceptsIsStored() throws Exception {
    Client client = client();
    Handle log = client.open("log");
    byte[] first = bytes(1, 100);
    client.watched().hold();
    client.append(log, first);
    Thread closing = Thread.ofPlatform().daemon().start(client.files()::close);
    var accepted = new ByteArrayOutputStream();
    accepted.write(first);

    await()
        .pollInSameThread()
        .atMost(PATIENCE)
        .untilAsserted(() ->
            assertEio(() -> {
              client.append(log, first);
              accepted.write(first);
            }));
    client.watched().release();
    closing.join();

    assertThat(client().read("log", 0, MIB)).isEqualTo(accepted.toByteArray());
  }

  private static void assertEio(org.assertj.core.api.ThrowableAssert.ThrowingCallable call) {
    assertThatThrownBy(call)
        .isInstanceOfSatisfying(FsException.class, e -> assertThat(e.errno()).isEqualTo(Errno.EIO));
  }
}
