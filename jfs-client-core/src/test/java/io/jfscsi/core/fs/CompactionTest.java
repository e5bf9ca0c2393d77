package io.jfscsi.core.fs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.record.Slice;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class CompactionTest extends FilesFixture {
  private static byte[] appendAndCommit(Client client, Handle handle, long from, int times)
      throws FsException {
    byte[] data = bytes(from, times * 10);
    for (int at = 0; at < data.length; at += 10) {
      client.commit(handle, from + at, Arrays.copyOfRange(data, at, at + 10));
    }
    return data;
  }

  private static void awaitRecords(Client client, Handle handle, int count) {
    await().atMost(PATIENCE).until(() -> client.records(handle).size(), size -> size == count);
  }

  private long storedBytes(Client client) throws FsException {
    var sum = new AtomicLong();
    client
        .volume()
        .store()
        .forEachPage("chunks/", page -> page.forEach(object -> sum.addAndGet(object.sizeBytes())));
    return sum.get();
  }

  @Test
  void aReadCompactsFiveRecordsButNotFour() throws Exception {
    Client client = client();
    Handle four = client.open("four");
    Handle five = client.open("five");
    appendAndCommit(client, four, 0, 4);
    byte[] data = appendAndCommit(client, five, 0, 5);

    client.read(four, 0, 1);
    client.read(five, 0, 1);

    awaitRecords(client, five, 1);
    assertThat(client.records(four)).hasSize(4);
    assertThat(client.read(five, 0, 100)).isEqualTo(data);
  }

  @Test
  void theHundredthRecordCompactsAndTheOldObjectsGo() throws Exception {
    Client client = client();
    Handle handle = client.open("log");
    byte[] data = appendAndCommit(client, handle, 0, 99);
    assertThat(client.records(handle)).hasSize(99);

    appendAndCommit(client, handle, data.length, 1);

    awaitRecords(client, handle, 1);
    await().atMost(PATIENCE).until(() -> storedBytes(client), size -> size == 1000);
    assertThat(client().read("log", 0, data.length)).isEqualTo(data);
  }

  @Test
  void aLargeHeadIsNotRewrittenForWhatWasAppended() throws Exception {
    Client client = client();
    Handle handle = client.open("log");
    client.commit(handle, 0, bytes(1, 2 * MIB));
    Slice head = client.records(handle).getFirst();
    byte[] tail = appendAndCommit(client, handle, 2 * MIB, 8);

    assertThat(client.read(handle, 2 * MIB, 100)).isEqualTo(tail);

    awaitRecords(client, handle, 2);
    assertThat(client.records(handle)).startsWith(head);
    assertThat(client.read(handle, 2 * MIB, 100)).isEqualTo(tail);
  }

  @Test
  void aLargeHoleIsNotFilledWithZeros() throws Exception {
    Client client = client();
    Handle handle = client.open("sparse");
    appendAndCommit(client, handle, 0, 2);
    appendAndCommit(client, handle, 30 * MIB, 2);

    client.files().compact(handle.inode());

    assertThat(client.records(handle)).extracting(Slice::sizeBytes).containsExactly(40, 40);
    assertThat(client.files().seek(handle, 0, true)).isEqualTo(20);
    assertThat(client.files().seek(handle, 20, false)).isEqualTo(30 * MIB);
  }

  @Test
  void aCompactionWhoseSourcesAnotherOneDeletedIsNoError() throws Exception {
    Client slow = client();
    Client fast = client();
    Handle log = fast.open("log");
    byte[] data = appendAndCommit(fast, log, 0, 3);
    slow.watched().hold();
    var compacting = new FutureTask<>(() -> slow.files().compact(log.inode(), 0));
    Thread.ofPlatform().daemon().start(compacting);
    await().atMost(PATIENCE).until(() -> slow.watched().requests.get() > 0);
    fast.files().compact(log.inode());
    await().atMost(PATIENCE).until(() -> storedBytes(fast), size -> size == data.length);
    slow.watched().release();

    assertThat(compacting.get()).isTrue();
    assertThat(slow.read("log", 0, 100)).isEqualTo(data);
  }

  @Test
  void aReaderWhoseBlocksWereCompactedAwayFindsTheNewOnes() throws Exception {
    Client writer = client();
    Handle written = writer.open("file");
    byte[] data = appendAndCommit(writer, written, 0, 3);
    Client reader = client();
    Handle stale = reader.open("file");

    writer.files().compact(written.inode());
    await().atMost(PATIENCE).until(() -> storedBytes(writer), size -> size == data.length);

    assertThat(reader.read(stale, 0, 100)).isEqualTo(data);
  }

  @Test
  void endlessRandomOverwritesKeepTheListShort() throws Exception {
    Client client = client();
    Handle handle = client.open("table");
    byte[] model = bytes(0, 8 * MIB);
    client.commit(handle, 0, model);
    var random = new SplittableRandom(1);
    int perCommit = 100;
    for (int commit = 0; commit < 120; commit++) {
      for (int write = 0; write < perCommit; write++) {
        byte[] page = bytes(random.nextLong(), 8 * KIB);
        int at = random.nextInt(model.length / page.length) * page.length;
        client.write(handle, at, page);
        System.arraycopy(page, 0, model, at, page.length);
      }
      client.files().flush(handle);
      assertThat(client.records(handle).size()).isLessThan(2500 + 2 * perCommit);
    }
    assertSameBytes(client().read("table", 0, model.length), model, "the file");
  }
}
