package io.jfscsi.core.maintenance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.FsException;
import io.jfscsi.core.cache.Block;
import io.jfscsi.core.meta.AttrChange;
import io.jfscsi.core.meta.Caller;
import io.jfscsi.core.meta.Contents;
import io.jfscsi.core.meta.Metadata;
import io.jfscsi.core.meta.NewNode;
import io.jfscsi.core.meta.connect.Engines;
import io.jfscsi.core.meta.engine.Commit;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.EngineOptions;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Outcome;
import io.jfscsi.core.meta.engine.Write;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.FileType;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.Limits;
import io.jfscsi.core.meta.record.Overlay;
import io.jfscsi.core.meta.record.QuotaId;
import io.jfscsi.core.meta.record.Slice;
import io.jfscsi.core.meta.record.Time;
import io.jfscsi.core.store.StoreOptions;
import io.jfscsi.core.testing.MinioServer;
import io.jfscsi.core.volume.FormatOptions;
import io.jfscsi.core.volume.Formatter;
import io.jfscsi.core.volume.Settings;
import io.jfscsi.core.volume.Volume;
import io.jfscsi.core.volume.VolumeOptions;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** A real volume, and short ways to fill it. */
final class Sample implements AutoCloseable {
  static final Caller ROOT = Caller.ROOT;
  static final Bytes ODD_NAME =
      Bytes.wrap(
          new byte[] {
            'a',
            ' ',
            '%',
            '4',
            '1',
            '"',
            '\\',
            '\n',
            (byte) 0xFF,
            (byte) 0xE2,
            (byte) 0x82,
            0x7F,
            '%'
          });

  final String url;
  final Volume volume;
  final Engine engine;
  final Metadata meta;

  Sample(String url) throws FsException {
    this.url = url;
    volume = Volume.open(url, VolumeOptions.forTool(false));
    engine = volume.engine();
    meta = volume.meta();
  }

  /** With its objects in a directory, unless the flags say otherwise. */
  static Sample format(Database database, Path directory, String... flags) throws FsException {
    String url = database.newUrl(directory);
    var all = new ArrayList<>(List.of("--block-size=64K", "--enable-acl"));
    if (Stream.of(flags).noneMatch(flag -> flag.startsWith("--bucket"))) {
      all.addAll(List.of("--storage=file", "--bucket=" + directory.resolve("objects")));
    }
    all.addAll(List.of(flags));
    try (Engine engine = open(url)) {
      Formatter.format(
          engine,
          "sample",
          FormatOptions.parse(all.toArray(String[]::new)),
          StoreOptions.defaults());
    }
    return new Sample(url);
  }

  static String[] onMinio() {
    return new String[] {
      "--storage=minio",
      "--bucket=" + MinioServer.shared().newBucketUrl(),
      "--access-key=" + MinioServer.ACCESS_KEY,
      "--secret-key=" + MinioServer.SECRET_KEY
    };
  }

  static Engine open(String url) throws FsException {
    return Engines.open(url, EngineOptions.DEFAULTS);
  }

  long inode(String path) throws FsException {
    return meta.trees().resolve(ROOT, path).inode();
  }

  long mkdirs(String path) throws FsException {
    return meta.trees().mkdirs(ROOT, path, 0755).inode();
  }

  long parent(String path) throws FsException {
    return mkdirs(path.substring(0, path.lastIndexOf('/') + 1));
  }

  static Bytes name(String path) {
    return Bytes.of(path.substring(path.lastIndexOf('/') + 1));
  }

  long create(String path, NewNode what) throws FsException {
    return meta.namespace().create(ROOT, parent(path), name(path), what).inode();
  }

  long file(String path, String content) throws FsException {
    long inode = create(path, NewNode.file(0644, 0));
    if (!content.isEmpty()) {
      write(inode, 0, 0, content);
    }
    return inode;
  }

  Slice upload(int position, String content) throws FsException {
    byte[] data = content.getBytes(UTF_8);
    var slice = new Slice(position, meta.contents().newSliceId(), data.length, 0, data.length);
    int blockBytes = volume.setting().blockSizeBytes();
    for (Block block : Block.ofSlice(slice.id(), data.length, blockBytes)) {
      volume
          .blocks()
          .uploadDirect(
              block,
              MemorySegment.ofArray(data)
                  .asSlice((long) block.index() * blockBytes, block.sizeBytes()),
              0);
    }
    return slice;
  }

  Slice write(long inode, int chunk, int position, String content) throws FsException {
    Slice slice = upload(position, content);
    meta.contents().commit(ROOT, inode, List.of(new Contents.Placed(chunk, slice)), Time.now());
    return slice;
  }

  String read(String path) throws FsException {
    Contents.ChunkView view = meta.contents().chunk(inode(path), 0);
    byte[] data = new byte[(int) view.attr().length()];
    for (Slice piece : Overlay.visible(view.slices(), 0, data.length)) {
      if (!piece.isHole()) {
        volume
            .blocks()
            .readSlice(
                piece.id(),
                piece.sizeBytes(),
                piece.offset(),
                MemorySegment.ofArray(data).asSlice(piece.position(), piece.length()));
      }
    }
    return new String(data, UTF_8);
  }

  void rename(String from, String to) throws FsException {
    meta.namespace().rename(ROOT, parent(from), name(from), parent(to), name(to), 0);
  }

  void remove(String path, boolean skipTrash) throws FsException {
    meta.trees().remove(ROOT, parent(path), name(path), skipTrash, _ -> {});
  }

  void copy(String from, String to) throws FsException {
    meta.trees().copy(ROOT, inode(from), parent(to), name(to), true, 0, _ -> {});
  }

  void damage(Write... writes) throws FsException {
    assertThat(engine.commit(Commit.of(writes))).isInstanceOf(Outcome.Applied.class);
  }

  String key(Slice slice) {
    return volume
        .blocks()
        .key(Block.at(slice.id(), slice.sizeBytes(), 0, volume.setting().blockSizeBytes()));
  }

  String key(String path) throws FsException {
    return key(meta.contents().chunk(inode(path), 0).slices().getFirst());
  }

  Set<String> objects(String prefix) throws FsException {
    var keys = new TreeSet<String>();
    volume.store().forEachPage(prefix, page -> page.forEach(object -> keys.add(object.key())));
    return keys;
  }

  /** Makes all objects of a file store, and all inodes, two days old. */
  void age() throws FsException, IOException {
    Instant then = Instant.now().minus(Duration.ofDays(2));
    for (String key : objects("")) {
      Files.setLastModifiedTime(
          Path.of(volume.setting().text("Bucket"), "sample", key), FileTime.from(then));
    }
    var writes = new ArrayList<Write>();
    Scans.forEach(
        engine,
        new Group.AllInodes(),
        (key, attr) ->
            writes.add(
                new Write.Put<>(
                    key, attr.edit().atime(Time.of(then)).ctime(Time.of(then)).build())));
    damage(writes.toArray(Write[]::new));
  }

  /** One of everything that a dump carries. */
  Sample filled() throws FsException {
    return filled(-2);
  }

  /** The same, with this unsigned number as an owner and as a device. */
  Sample filled(int id) throws FsException {
    Settings.update(
        engine, setting -> setting.with(json -> json.addProperty("UserGroupQuota", true)));
    meta.jobs().runDue();
    meta.quotas().set(QuotaId.directory(mkdirs("/docs")), new Limits(1 << 30, 1000));
    meta.quotas().set(QuotaId.user(id), new Limits(-1, 500));
    long plain = file("/docs/plain", "hello, world");
    write(plain, 0, 7, "there");
    meta.attributes()
        .set(
            ROOT,
            plain,
            new AttrChange().uid(id).gid(7).mode(06751).atime(new Time(-5, 999_999_999)));
    meta.xattrs().set(ROOT, plain, Bytes.of("user.\"é%41"), ODD_NAME, 0);
    meta.xattrs().set(ROOT, Inodes.ROOT, Bytes.of("user.root"), Bytes.of("top"), 0);
    meta.namespace().link(ROOT, plain, parent("/docs/x"), Bytes.of("second"));
    meta.namespace().link(ROOT, plain, Inodes.ROOT, ODD_NAME);
    file("/docs/sub/日本語 😀", "x".repeat(150_000));
    copy("/docs/sub", "/clone");
    file("/empty", "");
    mkdirs("/hollow");
    write(file("/two-chunks", "start"), 1, 5, "end");
    write(file("/long", "start"), 700, 0, "end");
    create("/docs/link", NewNode.symlink(ODD_NAME));
    create("/fifo", new NewNode(FileType.FIFO, 0600, 0, 0, Bytes.EMPTY));
    create("/socket", new NewNode(FileType.SOCKET, 0600, 0, 0, Bytes.EMPTY));
    create("/char", new NewNode(FileType.CHARACTER_DEVICE, 0600, 0, id, Bytes.EMPTY));
    meta.attributes()
        .set(
            ROOT,
            create("/block", new NewNode(FileType.BLOCK_DEVICE, 0600, 0, 2049, Bytes.EMPTY)),
            new AttrChange().flags(Attr.IMMUTABLE));
    // user::rwx, user:1000:r-x, group::r-x, mask::r-x, other::---
    Bytes acl =
        Bytes.wrap(
            HexFormat.of()
                .parseHex(
                    "0200000001000700ffffffff02000500e803000004000500ffffffff10000500ffffffff20000000ffffffff"));
    meta.xattrs().set(ROOT, mkdirs("/shared"), Bytes.of("system.posix_acl_default"), acl, 0);
    file("/shared/inherits", "acl");
    file("/old/note", "in the trash");
    remove("/old", false);
    return this;
  }

  byte[] dump(Dump.Options options) throws FsException, IOException {
    var out = new ByteArrayOutputStream();
    new Dump(engine, options).writeTo(out, _ -> {});
    return out.toByteArray();
  }

  List<Fsck.Problem> fsck(Fsck.Options options) throws FsException {
    var problems = new ArrayList<Fsck.Problem>();
    Fsck.run(volume, options, problems::add, _ -> {});
    return problems;
  }

  @Override
  public void close() throws FsException {
    volume.close();
  }
}
