package io.jfscsi.core.admin;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.cache.Block;
import io.jfscsi.core.control.ChunkBatches;
import io.jfscsi.core.control.TreeWalk;
import io.jfscsi.core.meta.AttrChange;
import io.jfscsi.core.meta.Caller;
import io.jfscsi.core.meta.record.Node;
import io.jfscsi.core.threads.Workers;
import io.jfscsi.core.volume.Volume;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongConsumer;

/**
 * Moves files' objects between storage tiers, and recalls archived ones. Progress counts objects.
 */
public final class Tiering {
  private static final int REQUESTS = 16;
  private static final int FILES_PER_ROUND = 1000;

  private interface ObjectAction {
    void apply(String key) throws FsException;
  }

  private final Volume volume;
  private final LongConsumer progress;

  public Tiering(Volume volume, LongConsumer progress) {
    this.volume = volume;
    this.progress = progress;
  }

  /** Safe to repeat: a file gets its new tier only when all its objects are there. */
  public void move(Node top, int tier, boolean recursive, boolean force) throws FsException {
    List<Node> round = new ArrayList<>();
    TreeWalk.NodeVisitor visitor =
        node -> {
          if ((node.attr().isFile() || node.attr().isDirectory())
              && (force || node.attr().tier() != tier)) {
            round.add(node);
          }
          if (round.size() == FILES_PER_ROUND) {
            moveAll(round, tier);
          }
        };
    if (recursive) {
      TreeWalk.forEach(volume, Caller.ROOT, top, true, visitor);
    } else {
      visitor.visit(top);
    }
    moveAll(round, tier);
  }

  private void moveAll(List<Node> nodes, int tier) throws FsException {
    forEachObject(nodes, key -> volume.store().copy(key, key, tier));
    for (Node node : nodes) {
      try {
        volume.meta().attributes().set(Caller.ROOT, node.inode(), new AttrChange().tier(tier));
      } catch (FsException e) {
        if (e.errno() != Errno.ESTALE) {
          throw e;
        }
      }
    }
    nodes.clear();
  }

  /** Without {@code recursive}, a directory stands for the files directly in it. */
  public void restore(Node top, int days, boolean recursive) throws FsException {
    List<Node> round = new ArrayList<>();
    ObjectAction restore = key -> volume.store().restore(key, days);
    TreeWalk.forEach(
        volume,
        Caller.ROOT,
        top,
        recursive,
        node -> {
          round.add(node);
          if (round.size() == FILES_PER_ROUND) {
            forEachObject(round, restore);
            round.clear();
          }
        });
    forEachObject(round, restore);
  }

  private void forEachObject(List<Node> nodes, ObjectAction action) throws FsException {
    try (var workers = new Workers(REQUESTS)) {
      var chunks =
          new ChunkBatches(
              volume.engine(),
              (file, index, records) -> {
                for (Block block :
                    ChunkBatches.blocksOf(
                        ChunkBatches.visible(file.attr().length(), index, records),
                        volume.blocks().blockSizeBytes())) {
                  workers.submit(() -> {
                    action.apply(volume.blocks().key(block));
                    progress.accept(1);
                  });
                }
              });
      for (Node node : nodes) {
        if (node.attr().isFile()) {
          chunks.add(node);
        }
      }
      chunks.flush();
      workers.await();
    }
  }
}
