package io.jfscsi.core.maintenance;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.Caller;
import io.jfscsi.core.meta.Metadata;
import io.jfscsi.core.meta.Namespace;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.record.FileType;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.threads.Workers;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Moves what was deleted in some hours back together, and back to where it was. Nothing is
 * overwritten.
 */
public final class TrashRestore {
  private static final Logger LOG = LoggerFactory.getLogger(TrashRestore.class);
  private static final Pattern NAME = Pattern.compile("(\\d{1,18})-\\d{1,19}-(.+)", Pattern.DOTALL);

  /**
   * @param rebuilt entries moved into a directory that was deleted with them
   * @param putBack entries moved out of the trash, with all below them
   * @param waiting entries that are ready to be put back
   * @param failed entries whose name is taken or whose directory is gone
   */
  public record Result(long rebuilt, long putBack, long waiting, long failed) {}

  /** Where an entry of the trash came from. */
  private record Move(Key.Edge from, long parent, Bytes name) {}

  private final Engine engine;
  private final Metadata meta;
  private final LongConsumer progress;
  private final IdSet deletedDirectories = new IdSet();
  private final AtomicLong failed = new AtomicLong();

  private TrashRestore(Engine engine, Metadata meta, LongConsumer progress) {
    this.engine = engine;
    this.meta = meta;
    this.progress = progress;
  }

  /** Hours are named as in {@code .trash}. */
  public static Result run(
      Engine engine,
      Metadata meta,
      List<String> hours,
      boolean putBack,
      int threads,
      LongConsumer progress)
      throws FsException {
    var restore = new TrashRestore(engine, meta, progress);
    List<Long> folders = restore.find(hours);
    for (long folder : folders) {
      Scans.forEach(
          engine,
          new Group.Entries(folder),
          (_, entry) -> {
            if (entry.type() == FileType.DIRECTORY) {
              restore.deletedDirectories.add(entry.inode());
            }
          });
    }
    try (var workers = new Workers(threads)) {
      // A tree is whole before it leaves the trash, so that it appears at once and quotas count it
      // right.
      long rebuilt = restore.pass(folders, true, move -> restore.move(move), workers);
      long tops = restore.pass(folders, false, move -> !putBack || restore.move(move), workers);
      return new Result(rebuilt, putBack ? tops : 0, putBack ? 0 : tops, restore.failed.get());
    }
  }

  /** The latest first: of two files that had one name, the one deleted last gets it back. */
  private List<Long> find(List<String> hours) throws FsException {
    var present = new TreeMap<String, Long>();
    Scans.forEach(
        engine,
        new Group.Entries(Inodes.TRASH),
        (edge, entry) -> present.put(edge.name().toString(), entry.inode()));
    var folders = new TreeMap<String, Long>(Comparator.reverseOrder());
    for (String typed : hours) {
      String hour = typed.strip().replaceFirst("/+$", "").replaceFirst(".*/", "");
      Long folder = present.get(hour);
      if (folder == null) {
        throw new FsException(
            Errno.ENOENT,
            "the trash has no hour '"
                + hour
                + "'; "
                + (present.isEmpty()
                    ? "it is empty"
                    : "it has " + present.firstKey() + " to " + present.lastKey() + " (UTC)"));
      }
      folders.put(hour, folder);
    }
    return List.copyOf(folders.values());
  }

  private interface Action {
    boolean apply(Move move) throws FsException;
  }

  /**
   * Acts on the entries whose directory was deleted too, or on the others. Counts the successes.
   */
  private long pass(List<Long> folders, boolean inner, Action action, Workers workers)
      throws FsException {
    var done = new AtomicLong();
    for (long folder : folders) {
      Scans.forEachPage(
          engine,
          new Group.Entries(folder),
          rows -> {
            var moves = new ArrayList<Move>();
            for (Key.Edge edge : rows.keySet()) {
              // Latin-1 keeps every byte of the name.
              Matcher name = NAME.matcher(new String(edge.name().array(), ISO_8859_1));
              if (!name.matches()) {
                if (inner) {
                  fail(edge, "its name does not say where it was");
                }
              } else if (deletedDirectories.contains(Long.parseLong(name.group(1))) == inner) {
                moves.add(
                    new Move(
                        edge,
                        Long.parseLong(name.group(1)),
                        Bytes.wrap(name.group(2).getBytes(ISO_8859_1))));
              }
            }
            for (Move move : moves) {
              workers.submit(() -> {
                if (action.apply(move)) {
                  done.incrementAndGet();
                }
                progress.accept(1);
              });
            }
            workers.await();
          });
    }
    return done.get();
  }

  private boolean move(Move move) throws FsException {
    try {
      meta.namespace()
          .rename(
              Caller.ROOT,
              move.from().parent(),
              move.from().name(),
              move.parent(),
              move.name(),
              Namespace.NO_REPLACE | Namespace.RESTORE);
      return true;
    } catch (FsException e) {
      switch (e.errno()) {
        case EIO, EINTR, EROFS -> throw e;
        case ENOENT -> LOG.debug("'{}' left the trash meanwhile", move.from().name());
        case ESTALE -> fail(move.from(), "its directory is gone");
        default -> fail(move.from(), e.getMessage());
      }
      return false;
    }
  }

  private void fail(Key.Edge entry, @Nullable String reason) {
    failed.incrementAndGet();
    LOG.warn("'{}' stays in the trash: {}", entry.name(), reason);
  }
}
