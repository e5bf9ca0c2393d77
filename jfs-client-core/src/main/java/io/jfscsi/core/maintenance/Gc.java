package io.jfscsi.core.maintenance;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.cache.Block;
import io.jfscsi.core.fs.FileOptions;
import io.jfscsi.core.fs.FileSystem;
import io.jfscsi.core.meta.Cleanup;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.record.Node;
import io.jfscsi.core.store.ObjectInfo;
import io.jfscsi.core.threads.Background;
import io.jfscsi.core.threads.Workers;
import io.jfscsi.core.volume.Volume;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;
import java.util.stream.Gatherers;

/**
 * Finds what takes up space and belongs to no file, and can free it. An object is deleted only if
 * it is old and two complete scans of the metadata, one before it was listed and one after, lack
 * it.
 */
public final class Gc {
  /** Far longer than a client takes from uploading a block to committing its slice. */
  public static final Duration DEFAULT_MIN_AGE = Duration.ofHours(1);

  /** Beyond this many leaks, those found so far are dealt with before the listing goes on. */
  private static final int MAX_LEAKS_HELD = 1_000_000;

  private static final int KEYS_PER_DELETE = 1000;

  public record Amount(long count, long bytes) {
    private static final Amount NONE = new Amount(0, 0);

    Amount plus(Amount other) {
      return new Amount(count + other.count, bytes + other.bytes);
    }
  }

  /**
   * The volume as it was found.
   *
   * @param trashHistory replaced by compaction or truncation, and kept for as long as the trash
   * @param recent in no file, but possibly about to be committed
   * @param foreign not named as this volume names its blocks; never deleted
   */
  public record Result(
      Amount inUse,
      Amount trashHistory,
      Amount beingDeleted,
      Amount recent,
      Amount foreign,
      Amount leaked,
      long orphanInodes,
      long orphanChunks,
      boolean deleted) {}

  private enum Kind {
    IN_USE,
    TRASH_HISTORY,
    BEING_DELETED,
    RECENT,
    FOREIGN,
    LEAKED
  }

  private record Leak(Block block, long bytes) {}

  private final Volume volume;
  private final Engine engine;
  private final boolean delete;
  private final Instant oldest;
  private final LongConsumer progress;
  private final Map<Kind, Amount> found = new EnumMap<>(Kind.class);
  private final List<Leak> leaks = new ArrayList<>();
  private final ScanWitness witness;

  private Gc(Volume volume, boolean delete, Duration minAge, LongConsumer progress)
      throws FsException {
    this.volume = volume;
    this.engine = volume.engine();
    this.delete = delete;
    this.progress = progress;
    oldest = Instant.now().minus(minAge);
    witness = ScanWitness.before(engine);
  }

  /** Progress counts records and objects. */
  public static Result run(
      Volume volume, boolean delete, Duration minAge, int threads, LongConsumer progress)
      throws FsException {
    Ownership.require(volume.setting(), volume.store());
    try (var background = new Background(1);
        var workers = new Workers(threads)) {
      return new Gc(volume, delete, minAge, progress).collect(background, workers);
    }
  }

  private Result collect(Background background, Workers workers) throws FsException {
    var census = new BlockCensus(engine, volume.setting().blockSizeBytes(), false, progress);
    // Beside the listing, which leaves the database idle.
    Background.Task<Orphans> orphanScan =
        background.start(() -> new Orphans(engine, volume.setting(), oldest, progress));
    volume
        .store()
        .forEachPage(
            "chunks/",
            objects -> {
              objects.forEach(object -> classify(object, census));
              progress.accept(objects.size());
              if (leaks.size() >= MAX_LEAKS_HELD) {
                orphanScan.join();
                deleteLeaks(workers);
              }
            });
    Orphans orphans = orphanScan.join();
    List<Key.Chunk> chunks = orphans.chunksOf(census.owners());
    witness.confirm();
    if (delete) {
      deleteLeaks(workers);
      cleanUp(orphans.inodes(), chunks);
    }
    return new Result(
        total(Kind.IN_USE),
        total(Kind.TRASH_HISTORY),
        total(Kind.BEING_DELETED),
        total(Kind.RECENT),
        total(Kind.FOREIGN),
        total(Kind.LEAKED),
        orphans.inodes().size(),
        chunks.size(),
        delete);
  }

  private Amount total(Kind kind) {
    return found.getOrDefault(kind, Amount.NONE);
  }

  private void count(Kind kind, long bytes) {
    found.merge(kind, new Amount(1, bytes), Amount::plus);
  }

  private void classify(ObjectInfo object, BlockCensus census) {
    Block block = Block.parse(object.key());
    if (block == null || !volume.blocks().key(block).equals(object.key())) {
      if (!object.key().endsWith("/")) {
        count(Kind.FOREIGN, object.sizeBytes());
      }
      return;
    }
    Kind kind =
        switch (census.useOf(block)) {
          case FILE -> Kind.IN_USE;
          case TRASH_HISTORY -> Kind.TRASH_HISTORY;
          case BEING_DELETED -> Kind.BEING_DELETED;
          // A store that gives no time shows the epoch, which says nothing of the age.
          case NONE ->
              object.modified().isBefore(oldest) && object.modified().isAfter(Instant.EPOCH)
                  ? Kind.LEAKED
                  : Kind.RECENT;
        };
    if (kind == Kind.LEAKED && delete) {
      leaks.add(new Leak(block, object.sizeBytes()));
    } else {
      count(kind, object.sizeBytes());
    }
  }

  private void deleteLeaks(Workers workers) throws FsException {
    if (leaks.isEmpty()) {
      return;
    }
    // A client that clones a file and deletes the original moves slices behind a scan, but not
    // their counts.
    boolean shared =
        Scans.liveSessions(engine).stream().anyMatch(id -> id != volume.meta().session().id());
    var census = new BlockCensus(engine, volume.setting().blockSizeBytes(), shared, progress);
    witness.confirm();
    var doomed = new ArrayList<Block>();
    for (Leak leak : leaks) {
      boolean leaked = census.useOf(leak.block()) == BlockCensus.Use.NONE;
      count(leaked ? Kind.LEAKED : Kind.IN_USE, leak.bytes());
      if (leaked) {
        doomed.add(leak.block());
      }
    }
    leaks.clear();
    for (List<Block> blocks :
        doomed.stream().gather(Gatherers.windowFixed(KEYS_PER_DELETE)).toList()) {
      workers.submit(
          () -> volume.store().deleteAll(blocks.stream().map(volume.blocks()::key).toList()));
    }
    workers.await();
  }

  private void cleanUp(List<Node> inodes, List<Key.Chunk> chunks) throws FsException {
    Cleanup cleanup = volume.meta().cleanup();
    for (Node inode : inodes) {
      cleanup.orphan(inode);
    }
    cleanup.orphanChunks(chunks);
    cleanup.expired(Instant.now(), progress);
    // The first wait keeps the sweeps from repeating queued work. They take in what it failed at,
    // and report it.
    cleanup.drain(Duration.ofHours(1));
    cleanup.deletedFiles(Instant.now());
    cleanup.drain(Duration.ofHours(1));
    cleanup.deadSlices();
  }

  /**
   * Rewrites the files that have a chunk of more than one record, and returns how many they were.
   */
  public static long compact(Volume volume, int threads, LongConsumer progress) throws FsException {
    var fragmented = new IdSet();
    Scans.forEach(
        volume.engine(),
        new Group.AllChunks(),
        (chunk, records) -> {
          if (records.size() > 1) {
            fragmented.add(chunk.inode());
          }
        });
    var done = new AtomicLong();
    try (FileSystem files = FileSystem.open(volume, FileOptions.defaults());
        var workers = new Workers(threads)) {
      fragmented.forEachBatch(
          threads,
          inodes -> {
            for (long inode : inodes) {
              workers.submit(() -> {
                try {
                  files.compact(inode);
                  done.incrementAndGet();
                } catch (FsException e) {
                  // ESTALE: the file is deleted.
                  if (e.errno() != Errno.ESTALE) {
                    throw e;
                  }
                }
                progress.accept(1);
              });
            }
          });
      workers.await();
    }
    return done.get();
  }
}
