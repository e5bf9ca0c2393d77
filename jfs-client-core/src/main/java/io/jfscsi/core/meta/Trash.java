package io.jfscsi.core.meta;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Counter;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.Entry;
import io.jfscsi.core.meta.record.FileType;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.Node;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.Arrays;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The hourly directories of the trash, and the names in them. */
final class Trash {
  static final Bytes NAME = Bytes.of(".trash");

  private static final int HOUR_SECONDS = 3600;
  private static final DateTimeFormatter HOUR =
      DateTimeFormatter.ofPattern("uuuu-MM-dd-HH", Locale.ROOT).withZone(ZoneOffset.UTC);

  private record Current(long hour, long inode) {}

  private final Context context;
  private final Creation creation;
  private volatile Current current = new Current(0, 0);

  Trash(Context context, Creation creation) {
    this.context = context;
    this.creation = creation;
  }

  static Bytes nameFor(Key.Edge from, long inode) {
    byte[] prefix = Bytes.of(from.parent() + "-" + inode + "-").array();
    byte[] name =
        Arrays.copyOf(prefix, Math.min(Names.MAX_BYTES, prefix.length + from.name().length()));
    System.arraycopy(from.name().array(), 0, name, prefix.length, name.length - prefix.length);
    return Bytes.wrap(name);
  }

  /** When an hourly directory began, or null if it is not named as one. */
  static @Nullable Instant startOf(Bytes name) {
    try {
      return LocalDateTime.parse(name.toString(), HOUR).toInstant(ZoneOffset.UTC);
    } catch (DateTimeParseException e) {
      return null;
    }
  }

  /** This hour's directory. */
  long directory(Transaction txn) throws FsException {
    long hour = txn.now.seconds() / HOUR_SECONDS;
    Current known = current;
    // Root may remove the directory at any time, so every commit checks that it is still there.
    if (known.hour() == hour && txn.peek(new Key.Inode(known.inode())) != null) {
      txn.inode(known.inode(), Set.of());
      return known.inode();
    }
    long inode = findOrCreate(hour);
    txn.inode(inode, Set.of());
    current = new Current(hour, inode);
    return inode;
  }

  private synchronized long findOrCreate(long hour) throws FsException {
    var edge =
        new Key.Edge(
            Inodes.TRASH, Bytes.of(HOUR.format(Instant.ofEpochSecond(hour * HOUR_SECONDS))));
    return context
        .transactions()
        .call(txn -> {
          Entry existing = txn.read(edge);
          if (existing != null) {
            return existing.inode();
          }
          if (txn.read(new Key.Inode(Inodes.TRASH)) == null) {
            txn.put(
                new Key.Inode(Inodes.TRASH),
                Attr.of(FileType.DIRECTORY, 0555, Inodes.ROOT, txn.now));
          }
          var node =
              new Node(
                  Inodes.TRASH + context.engine().takeIds(Counter.TRASH, 1),
                  Attr.of(FileType.DIRECTORY, 0555, Inodes.TRASH, txn.now));
          creation.addInode(txn, node.inode(), node.attr(), Bytes.EMPTY);
          creation.addEntry(txn, edge, node);
          txn.ledger.waiveLimits();
          txn.log(() ->
              Changelog.call(
                      "CREATE",
                      Inodes.TRASH,
                      edge.name(),
                      0,
                      0,
                      FileType.DIRECTORY.code(),
                      0555,
                      0,
                      "",
                      "linux",
                      false)
                  + ":"
                  + node.inode());
          return node.inode();
        });
  }
}
