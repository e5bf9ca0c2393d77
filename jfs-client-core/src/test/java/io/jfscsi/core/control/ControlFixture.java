package io.jfscsi.core.control;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.FsException;
import io.jfscsi.core.block.BlockOptions;
import io.jfscsi.core.cache.Block;
import io.jfscsi.core.cache.CacheOptions;
import io.jfscsi.core.meta.Caller;
import io.jfscsi.core.meta.Contents;
import io.jfscsi.core.meta.MetaOptions;
import io.jfscsi.core.meta.NewNode;
import io.jfscsi.core.meta.connect.Engines;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.EngineOptions;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.Slice;
import io.jfscsi.core.meta.record.Time;
import io.jfscsi.core.store.StoreOptions;
import io.jfscsi.core.testing.RedisServer;
import io.jfscsi.core.volume.FormatOptions;
import io.jfscsi.core.volume.Formatter;
import io.jfscsi.core.volume.Volume;
import io.jfscsi.core.volume.VolumeOptions;
import java.io.ByteArrayOutputStream;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A volume on Redis and local files, and a way to talk to its control file. */
abstract class ControlFixture {
  static final Caller USER = Caller.of(1000, 1000);
  static final long CONTROL = Inodes.RESERVED + 2;

  final String url = RedisServer.shared().newUrl();
  final List<String> heard = new CopyOnWriteArrayList<>();
  @TempDir Path folder;
  Volume volume;
  VirtualFiles files;
  private final Deque<AutoCloseable> opened = new ArrayDeque<>();

  @BeforeEach
  void format() throws FsException {
    try (Engine engine = Engines.open(url, EngineOptions.DEFAULTS)) {
      Formatter.format(
          engine,
          "demo",
          FormatOptions.parse(
              "--bucket=" + folder,
              "--block-size=64K",
              "--access-key=planted-id",
              "--secret-key=planted-secret"),
          StoreOptions.defaults());
    }
    mount("");
  }

  void mount(String subdir) throws FsException {
    BlockOptions blocks =
        BlockOptions.defaults().with(CacheOptions.in(CacheOptions.MEMORY, 8 << 20));
    volume =
        Volume.open(
            url,
            VolumeOptions.forTool(false)
                .with(MetaOptions.forTool(false).withSubdir(subdir))
                .with(blocks));
    files =
        new VirtualFiles(
            volume,
            new VirtualFiles.Options(false, 0, 0, blocks),
            new Host() {
              @Override
              public void flushAll() {
                heard.add("flush");
              }

              @Override
              public void compact(long inode) {
                heard.add("compact " + inode);
              }

              @Override
              public void entryChanged(long parent, Bytes name) {
                heard.add("changed " + name);
              }
            });
    opened.push(volume);
    opened.push(files);
  }

  @AfterEach
  void unmount() throws Exception {
    for (AutoCloseable resource : opened) {
      resource.close();
    }
  }

  long directory(String path, int mode) throws FsException {
    return volume.meta().trees().mkdirs(Caller.ROOT, path, mode).inode();
  }

  /** A file with one slice of each size, one after the other. */
  long file(long parent, String name, int mode, int... sizes) throws FsException {
    long inode =
        volume
            .meta()
            .namespace()
            .create(Caller.ROOT, parent, Bytes.of(name), NewNode.file(mode, 0))
            .inode();
    int position = 0;
    for (int size : sizes) {
      long id = volume.meta().contents().newSliceId();
      for (Block block : Block.ofSlice(id, size, 64 << 10)) {
        volume.blocks().uploadDirect(block, MemorySegment.ofArray(new byte[block.sizeBytes()]), 0);
      }
      volume
          .meta()
          .contents()
          .commit(
              Caller.ROOT,
              inode,
              List.of(new Contents.Placed(0, new Slice(position, id, size, 0, size))),
              Time.now());
      position += size;
    }
    return inode;
  }

  /** The last frame of the reply. The request goes in two writes. */
  ByteBuffer send(Caller caller, byte[] message) throws FsException {
    long handle = files.open(caller, CONTROL, true);
    try {
      files.write(handle, Arrays.copyOf(message, 5));
      files.write(handle, Arrays.copyOfRange(message, 5, message.length));
      var reply = new ByteArrayOutputStream();
      byte[] part;
      do {
        part = files.read(CONTROL, handle, 0, 1000);
        reply.writeBytes(part);
      } while (part.length > 0);
      var frames = ByteBuffer.wrap(reply.toByteArray());
      while (frames.get(frames.position()) == Request.PROGRESS) {
        frames.position(frames.position() + 17);
      }
      return frames.slice();
    } finally {
      files.release(handle);
    }
  }

  int errno(Caller caller, Request request) throws FsException {
    return send(caller, request.encode()).get();
  }

  <T> T ask(Caller caller, Request request, Class<T> type) throws FsException {
    ByteBuffer frame = send(caller, request.encode());
    assertThat(frame.get()).isEqualTo(Request.DATA);
    assertThat(frame.getInt()).isEqualTo(frame.remaining());
    return Replies.JSON.fromJson(UTF_8.decode(frame).toString(), type);
  }

  Replies.Info info(Caller caller, long inode) throws FsException {
    return ask(caller, new Request.Info(inode, true, false, false), Replies.Info.class);
  }

  static Request warm(Request.Action action, String... paths) {
    return new Request.Warm(List.of(paths), 4, false, action);
  }
}
