package io.jfscsi.mount.fuse;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.meta.ChangeListener;
import io.jfscsi.core.meta.Seen;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.options.FuseFlags;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLongArray;

/**
 * Gives attributes and names to the kernel, and takes them and its pages back when they are out of
 * date.
 */
final class KernelCache implements ChangeListener {
  private static final int REMEMBERED = 1 << 16;
  private static final long SECOND = 1_000_000_000;
  private static final int IO_BYTES = 64 << 10;

  private final Device device;
  private final long attrNanos;
  private final long fileNameNanos;
  private final long directoryNameNanos;
  private final long missingNameNanos;
  private final Notifier background;
  private final Notifier awaited;

  // Fingerprints by inode. One that was displaced costs an invalidation.
  private final AtomicLongArray attributesGiven = new AtomicLongArray(REMEMBERED);
  private final AtomicLongArray pagesChecked = new AtomicLongArray(REMEMBERED);

  KernelCache(Device device, FuseFlags flags) {
    this.device = device;
    attrNanos = flags.attrCache().toNanos();
    fileNameNanos = flags.entryCache().toNanos();
    directoryNameNanos = flags.dirEntryCache().toNanos();
    missingNameNanos = flags.negativeEntryCache().toNanos();
    background = new Notifier(device);
    awaited = new Notifier(device);
  }

  /** Writes a {@code fuse_entry_out}. */
  void putEntry(ByteBuffer out, Seen seen) {
    long name = seen.keepNanos(seen.attr().isDirectory() ? directoryNameNanos : fileNameNanos);
    long attr = seen.keepNanos(attrNanos);
    out.putLong(seen.inode())
        .putLong(1)
        .putLong(name / SECOND)
        .putLong(attr / SECOND)
        .putInt((int) (name % SECOND))
        .putInt((int) (attr % SECOND));
    putAttr(out, seen.inode(), seen.attr());
  }

  /** Writes a {@code fuse_entry_out} for no inode. */
  void putNoEntry(ByteBuffer out) {
    out.putLong(0)
        .putLong(0)
        .putLong(missingNameNanos / SECOND)
        .putLong(0)
        .putInt((int) (missingNameNanos % SECOND))
        .put(new byte[92]);
  }

  /** Writes a {@code fuse_attr_out}. */
  void putAttributes(ByteBuffer out, Seen seen) {
    long life = seen.keepNanos(attrNanos);
    putAttr(
        out.putLong(life / SECOND).putInt((int) (life % SECOND)).putInt(0),
        seen.inode(),
        seen.attr());
  }

  private void putAttr(ByteBuffer out, long inode, Attr attr) {
    out.putLong(inode)
        .putLong(attr.length())
        .putLong(Math.ceilDiv(attr.length(), 512))
        .putLong(attr.atime().seconds())
        .putLong(attr.mtime().seconds())
        .putLong(attr.ctime().seconds())
        .putInt(attr.atime().nanos())
        .putInt(attr.mtime().nanos())
        .putInt(attr.ctime().nanos())
        .putInt(attr.type().modeBits() | attr.mode())
        .putInt(attr.nlink())
        .putInt(attr.uid())
        .putInt(attr.gid())
        .putInt(attr.rdev())
        .putInt(IO_BYTES)
        .putInt(0);
    attributesGiven.set(index(inode), fingerprint(inode, attr));
  }

  private static int index(long inode) {
    return (int) (inode % REMEMBERED);
  }

  private static long fingerprint(long inode, Attr attr) {
    long odd = 0x9E37_79B9_7F4A_7C15L;
    long times =
        (attr.mtime().seconds() * SECOND + attr.mtime().nanos()) * odd
            + attr.ctime().seconds() * SECOND
            + attr.ctime().nanos();
    return ((times * odd + attr.length()) * odd + inode) * odd;
  }

  /**
   * Drops the file's attributes unless they are these, and tells whether its pages are still good.
   */
  boolean revalidate(long inode, Attr current) {
    long fingerprint = fingerprint(inode, current);
    if (attributesGiven.get(index(inode)) != fingerprint) {
      inodeChanged(inode);
    }
    return pagesChecked.getAndSet(index(inode), fingerprint) == fingerprint;
  }

  /** Only for a request during which the kernel holds no lock on the file. */
  void dropPages(long inode) {
    awaited.dropPages(inode).join();
  }

  /** Drops the file's attributes now, and its pages soon. */
  void contentChanged(long inode) {
    inodeChanged(inode);
    pagesChecked.set(index(inode), 0);
    var _ = background.dropPages(inode);
  }

  /** The kernel drops the pages by itself, once it sees a new mtime or size. */
  @Override
  public void inodeChanged(long inode) {
    Notifier.dropAttributes(device, inode);
  }

  @Override
  public Duration keepsNames() {
    return Duration.ofNanos(Math.max(fileNameNanos, directoryNameNanos));
  }

  @Override
  public Duration keepsMissingNames() {
    return Duration.ofNanos(missingNameNanos);
  }

  @Override
  public void entryChanged(long parent, Bytes name) {
    background.dropName(parent, name).join();
  }
}
