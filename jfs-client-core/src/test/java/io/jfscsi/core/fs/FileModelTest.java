package io.jfscsi.core.fs;

import static org.assertj.core.api.Assertions.assertThat;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.block.BlockOptions;
import io.jfscsi.core.meta.AttrChange;
import io.jfscsi.core.meta.Caller;
import io.jfscsi.core.meta.Contents;
import io.jfscsi.core.meta.record.Slice;
import io.jfscsi.core.threads.Workers;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Random operations on a file and on an array, around the border of two chunks. */
class FileModelTest extends FilesFixture {
  private static final int SPAN = 4 * MIB;
  private static final long BASE = Slice.CHUNK_BYTES - SPAN / 2;
  private static final int STEPS = Integer.getInteger("steps", 600);

  private final byte[] model = new byte[SPAN];
  private int length;

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3})
  void aFileBehavesAsAnArrayWhicheverClientOpensItNext(long seed) throws Exception {
    var random = new SplittableRandom(seed + Long.getLong("seed", 0));
    var small = new FileOptions(4 * MIB, Long.MAX_VALUE, Duration.ZERO);
    List<Client> clients = List.of(client(), client(small, BlockOptions.defaults()));
    Client client = clients.getFirst();
    Handle handle = client.open("file");
    client.files().setAttributes(Caller.ROOT, handle.inode(), new AttrChange().length(BASE));
    for (int step = 0; step < STEPS; step++) {
      if (random.nextInt(25) == 0) {
        client.files().flush(handle);
        client.files().release(handle);
        client = clients.get(random.nextInt(2));
        handle = client.open("file");
      }
      change(client, handle, random);
      assertThat(client.files().attributes(handle.inode()).attr().length())
          .as("step %d", step)
          .isEqualTo(BASE + length);
      int from = random.nextInt(SPAN);
      int count = size(random, SPAN - from);
      assertSameBytes(
          client.read(handle, BASE + from, count), expected(from, count), "step " + step);
    }
    client.files().flush(handle);
    assertSameBytes(client().read("file", BASE, SPAN), expected(0, SPAN), "a new client's read");
  }

  private byte[] expected(int from, int count) {
    return Arrays.copyOfRange(model, from, Math.clamp(length, from, from + count));
  }

  private static int size(SplittableRandom random, int most) {
    return 1 + random.nextInt(Math.min(most, 1 << random.nextInt(4, 22)));
  }

  private void change(Client client, Handle handle, SplittableRandom random) throws FsException {
    FileSystem files = client.files();
    int at = random.nextInt(4) == 0 && length < SPAN ? length : random.nextInt(SPAN);
    int count = size(random, SPAN - at);
    switch (random.nextInt(30)) {
      case 0 -> {
        files.setAttributes(Caller.ROOT, handle.inode(), new AttrChange().length(BASE + at));
        Arrays.fill(model, at, SPAN, (byte) 0);
        length = at;
      }
      case 1 -> {
        files.fallocate(
            Caller.ROOT, handle, Contents.PUNCH_HOLE | Contents.KEEP_SIZE, BASE + at, count);
        Arrays.fill(model, at, at + count, (byte) 0);
      }
      case 2 -> {
        files.fallocate(Caller.ROOT, handle, Contents.ZERO_RANGE, BASE + at, count);
        Arrays.fill(model, at, at + count, (byte) 0);
        length = Math.max(length, at + count);
      }
      case 3, 4 -> {
        int from = random.nextInt(SPAN);
        int apart = Math.min(count, Math.abs(from - at));
        byte[] copied = expected(from, apart);
        assertThat(files.copyRange(Caller.ROOT, handle, BASE + from, handle, BASE + at, apart))
            .isEqualTo(copied.length);
        store(at, copied);
      }
      case 5 -> files.compact(handle.inode(), random.nextInt(2));
      case 6, 7 -> files.flush(handle);
      case 8, 9, 10, 11, 12 -> {
        byte[] data = bytes(random.nextLong(), Math.min(count, SPAN - length));
        client.append(handle, data);
        store(length, data);
      }
      default -> {
        byte[] data = bytes(random.nextLong(), count);
        client.write(handle, BASE + at, data);
        store(at, data);
      }
    }
  }

  private void store(int at, byte[] data) {
    System.arraycopy(data, 0, model, at, data.length);
    length = data.length == 0 ? length : Math.max(length, at + data.length);
  }

  @Test
  void threadsThatShareAFileEachReadTheirOwnWrites() throws Exception {
    Client client =
        client(new FileOptions(4 * MIB, Long.MAX_VALUE, Duration.ZERO), BlockOptions.defaults());
    Handle first = client.open("file");
    client.files().setAttributes(Caller.ROOT, first.inode(), new AttrChange().length(SPAN));
    try (var workers = new Workers(4)) {
      for (int start = 0; start < SPAN; start += MIB) {
        int region = start;
        workers.submit(() -> churn(client, region));
      }
      workers.await();
    }
    client.files().flush(first);
    assertSameBytes(client().read("file", 0, SPAN), model, "a new client's read");
  }

  private void churn(Client client, int region) throws FsException {
    var random = new SplittableRandom(region + Long.getLong("seed", 0));
    Handle handle = client.open("file");
    for (int step = 0; step < STEPS / 2; step++) {
      int at = random.nextInt(MIB);
      byte[] data = bytes(random.nextLong(), size(random, MIB - at));
      client.write(handle, region + at, data);
      System.arraycopy(data, 0, model, region + at, data.length);
      if (random.nextInt(10) == 0) {
        client.files().flush(handle);
      }
      int from = region + random.nextInt(MIB);
      int count = size(random, region + MIB - from);
      if (!Arrays.equals(
          client.read(handle, from, count), Arrays.copyOfRange(model, from, from + count))) {
        throw new FsException(Errno.EIO, "wrong bytes at " + from + " in step " + step);
      }
    }
  }
}
