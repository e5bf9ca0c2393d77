package io.jfscsi.core.meta.record;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Function;

/**
 * The stored bytes of each record, big-endian. A damaged record makes a decoder throw {@link
 * IllegalArgumentException} or {@link java.nio.BufferUnderflowException}.
 */
public final class Codecs {
  public static final int SLICE_BYTES = 24;

  private static final int ATTR_PLAIN_BYTES = 72;

  private Codecs() {}

  public static byte[] encode(Attr attr) {
    boolean acl = attr.accessAcl() != 0 || attr.defaultAcl() != 0;
    // The size includes one zero byte of padding, which JuiceFS always writes.
    var out = ByteBuffer.allocate(ATTR_PLAIN_BYTES + (acl ? 8 : 0) + (attr.tier() != 0 ? 1 : 0));
    out.put((byte) attr.flags()).putShort((short) (attr.type().code() << 12 | attr.mode()));
    out.putInt(attr.uid()).putInt(attr.gid());
    for (Time time : List.of(attr.atime(), attr.mtime(), attr.ctime())) {
      out.putLong(time.seconds()).putInt(time.nanos());
    }
    out.putInt(attr.nlink()).putLong(attr.length()).putInt(attr.rdev()).putLong(attr.parent());
    if (acl) {
      out.putInt(attr.accessAcl()).putInt(attr.defaultAcl());
    }
    return out.put((byte) attr.tier()).array();
  }

  public static Attr attr(byte[] bytes) {
    var in = ByteBuffer.wrap(bytes);
    int flags = in.get() & 0xFF;
    int mode = in.getChar();
    boolean acl = bytes.length >= AttrField.TAIL.offset() + 8;
    return new Attr(
        flags,
        FileType.ofCode(mode >> 12),
        mode & 07777,
        in.getInt(),
        in.getInt(),
        time(in),
        time(in),
        time(in),
        in.getInt(),
        in.getLong(),
        in.getInt(),
        in.remaining() >= 8 ? in.getLong() : 0,
        acl ? in.getInt() : 0,
        acl ? in.getInt() : 0,
        in.hasRemaining() ? in.get() & 0xFF : 0);
  }

  private static Time time(ByteBuffer in) {
    return new Time(in.getLong(), in.getInt());
  }

  public static byte[] encode(Entry entry) {
    return ByteBuffer.allocate(9).put((byte) entry.type().code()).putLong(entry.inode()).array();
  }

  public static Entry entry(byte[] bytes) {
    var in = ByteBuffer.wrap(bytes);
    return new Entry(FileType.ofCode(in.get()), in.getLong());
  }

  public static byte[] encodeSlices(List<Slice> slices) {
    return join(
        slices,
        SLICE_BYTES,
        (out, slice) ->
            out.putInt(slice.position())
                .putLong(slice.id())
                .putInt(slice.sizeBytes())
                .putInt(slice.offset())
                .putInt(slice.length()));
  }

  public static List<Slice> slices(byte[] bytes) {
    return split(
        bytes, in -> new Slice(in.getInt(), in.getLong(), in.getInt(), in.getInt(), in.getInt()));
  }

  public static byte[] encodeStoredSlices(List<StoredSlice> slices) {
    return join(slices, 12, (out, slice) -> out.putLong(slice.id()).putInt(slice.sizeBytes()));
  }

  public static List<StoredSlice> storedSlices(byte[] bytes) {
    return split(bytes, in -> new StoredSlice(in.getLong(), in.getInt()));
  }

  public static byte[] encode(Limits limits) {
    return ByteBuffer.allocate(16).putLong(limits.spaceBytes()).putLong(limits.inodes()).array();
  }

  public static Limits limits(byte[] bytes) {
    var in = ByteBuffer.wrap(bytes);
    return new Limits(in.getLong(), in.getLong());
  }

  public static byte[] encodeRangeLocks(List<RangeLock> locks) {
    return join(
        locks,
        24,
        (out, lock) ->
            out.putInt(lock.mode() == LockMode.READ ? 0 : 1)
                .putInt(lock.pid())
                .putLong(lock.start())
                .putLong(lock.end()));
  }

  /** The type is the writer's own constant, so all but Linux's read lock count as exclusive. */
  public static List<RangeLock> rangeLocks(byte[] bytes) {
    return split(
        bytes,
        in ->
            new RangeLock(
                in.getInt() == 0 ? LockMode.READ : LockMode.WRITE,
                in.getInt(),
                in.getLong(),
                in.getLong()));
  }

  public static byte[] encode(Acl acl) {
    var out = ByteBuffer.allocate(16 + 6 * (acl.users().size() + acl.groups().size()));
    out.putChar((char) acl.owner())
        .putChar((char) acl.group())
        .putChar((char) acl.mask())
        .putChar((char) acl.other());
    out.putInt(acl.users().size()).put(encodeNamed(acl.users()));
    return out.putInt(acl.groups().size()).put(encodeNamed(acl.groups())).array();
  }

  public static Acl acl(byte[] bytes) {
    var in = ByteBuffer.wrap(bytes);
    return new Acl(
        in.getChar(), in.getChar(), in.getChar(), in.getChar(), counted(in), counted(in));
  }

  private static List<Acl.Named> counted(ByteBuffer in) {
    var entries = new ArrayList<Acl.Named>();
    for (int count = in.getInt(); count > 0; count--) {
      entries.add(oneNamed(in));
    }
    return entries;
  }

  public static byte[] encodeNamed(List<Acl.Named> entries) {
    return join(
        entries, 6, (out, named) -> out.putInt(named.id()).putChar((char) named.permissions()));
  }

  public static List<Acl.Named> named(byte[] bytes) {
    return split(bytes, Codecs::oneNamed);
  }

  private static Acl.Named oneNamed(ByteBuffer in) {
    return new Acl.Named(in.getInt(), in.getChar());
  }

  private static <T> byte[] join(List<T> items, int itemBytes, BiConsumer<ByteBuffer, T> writer) {
    var out = ByteBuffer.allocate(items.size() * itemBytes);
    items.forEach(item -> writer.accept(out, item));
    return out.array();
  }

  private static <T> List<T> split(byte[] bytes, Function<ByteBuffer, T> reader) {
    var in = ByteBuffer.wrap(bytes);
    var items = new ArrayList<T>();
    while (in.hasRemaining()) {
      items.add(reader.apply(in));
    }
    return List.copyOf(items);
  }
}
