package io.jfscsi.core.fs;

import static org.assertj.core.api.Assertions.assertThat;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.block.BlockOptions;
import io.jfscsi.core.block.BlockStore;
import io.jfscsi.core.meta.Caller;
import io.jfscsi.core.meta.MetaOptions;
import io.jfscsi.core.meta.Metadata;
import io.jfscsi.core.meta.NewNode;
import io.jfscsi.core.meta.connect.Engines;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.EngineOptions;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.Slice;
import io.jfscsi.core.store.ObjectStores;
import io.jfscsi.core.store.StoreOptions;
import io.jfscsi.core.testing.RedisServer;
import io.jfscsi.core.testing.WatchedStore;
import io.jfscsi.core.volume.FormatOptions;
import io.jfscsi.core.volume.Volume;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A volume with 1 MiB blocks on Redis and in a directory, whose store requests are watched. */
abstract class FilesFixture {
  static final int KIB = 1 << 10;
  static final int MIB = 1 << 20;
  static final Duration PATIENCE = Duration.ofMinutes(2);

  private final Deque<AutoCloseable> opened = new ArrayDeque<>();
  private final String url = RedisServer.shared().newUrl();
  @TempDir Path folder;

  /** One client of the volume. It has no block cache. */
  record Client(FileSystem files, Volume volume, WatchedStore watched) {
    Handle open(String name) throws FsException {
      return files
          .opening()
          .create(
              Caller.ROOT, Inodes.ROOT, Bytes.of(name), NewNode.file(0644, 0), Handle.READ_WRITE, 0)
          .handle();
    }

    void write(Handle handle, long offset, byte[] data) throws FsException {
      files.write(handle, offset, MemorySegment.ofArray(data));
    }

    void append(Handle handle, byte[] data) throws FsException {
      files.append(handle, MemorySegment.ofArray(data));
    }

    void commit(Handle handle, long offset, byte[] data) throws FsException {
      write(handle, offset, data);
      files.flush(handle);
    }

    byte[] read(Handle handle, long offset, int length) throws FsException {
      byte[] data = new byte[length];
      // Whatever the read leaves untouched must not pass for a hole.
      Arrays.fill(data, (byte) 0x55);
      return Arrays.copyOf(data, files.read(handle, offset, MemorySegment.ofArray(data)));
    }

    /** Opens the file anew, as a reader must to see what others have closed. */
    byte[] read(String name, long offset, int length) throws FsException {
      Handle handle = open(name);
      try {
        return read(handle, offset, length);
      } finally {
        files.release(handle);
      }
    }

    List<Slice> records(Handle handle) throws FsException {
      return volume.meta().contents().chunk(handle.inode(), 0).slices();
    }
  }

  @BeforeEach
  void format() throws FsException {
    try (Engine engine = Engines.open(url, EngineOptions.DEFAULTS)) {
      io.jfscsi.core.volume.Formatter.format(
          engine,
          "files",
          FormatOptions.parse(
              "--storage=file", "--bucket=" + folder, "--block-size=1M", "--trash-days=0"),
          StoreOptions.defaults());
    }
  }

  @AfterEach
  void closeAll() throws Exception {
    while (!opened.isEmpty()) {
      opened.pop().close();
    }
  }

  Client client() throws FsException {
    return client(FileOptions.defaults(), BlockOptions.defaults());
  }

  Client client(FileOptions options, BlockOptions blockOptions) throws FsException {
    Engine engine = Engines.open(url, EngineOptions.DEFAULTS);
    Setting setting = Metadata.loadSetting(engine);
    var watched = new WatchedStore(ObjectStores.open(setting, StoreOptions.defaults()));
    BlockStore blocks = BlockStore.open(setting, watched.store, blockOptions);
    Metadata meta = Metadata.open(engine, setting, MetaOptions.defaults(), blocks::deleteSlices);
    var volume = new Volume(setting, engine, meta, watched.store, blocks);
    opened.push(volume);
    FileSystem files = FileSystem.open(volume, options);
    opened.push(files);
    opened.push(watched::release);
    return new Client(files, volume, watched);
  }

  static byte[] bytes(long seed, int length) {
    byte[] data = new byte[length];
    new SplittableRandom(seed).nextBytes(data);
    return data;
  }

  /** AssertJ would print megabytes. */
  static void assertSameBytes(byte[] actual, byte[] expected, String what) {
    assertThat(Arrays.mismatch(actual, expected))
        .as("first difference in %s, %d bytes for %d", what, actual.length, expected.length)
        .isEqualTo(-1);
  }
}
