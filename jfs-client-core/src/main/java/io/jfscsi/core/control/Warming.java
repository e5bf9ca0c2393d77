package io.jfscsi.core.control;

import io.jfscsi.core.FsException;
import io.jfscsi.core.block.BlockStore;
import io.jfscsi.core.cache.Block;
import io.jfscsi.core.meta.Access;
import io.jfscsi.core.meta.record.Slice;
import io.jfscsi.core.threads.Workers;
import io.jfscsi.core.volume.Volume;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Fills the cache with files' blocks, drops them from it, or counts how many it has. */
final class Warming {
  private static final int MOST_THREADS = 64;
  private static final Pattern BY_INODE = Pattern.compile("inode:(\\d{1,18})");

  private final Volume volume;
  private final Request.Warm request;
  private final Job job;
  private long slices;
  private long bytes;
  private long missingBytes;

  Warming(Volume volume, Request.Warm request, Job job) {
    this.volume = volume;
    this.request = request;
    this.job = job;
  }

  Replies.Cached run(Scope scope) throws FsException {
    try (var workers = new Workers(Math.clamp(request.threads(), 1, MOST_THREADS))) {
      var chunks =
          new ChunkBatches(
              volume.engine(),
              (file, index, records) ->
                  visit(ChunkBatches.visible(file.attr().length(), index, records), workers));
      for (String path : request.paths()) {
        Matcher byInode = BY_INODE.matcher(path);
        long inode =
            byInode.matches()
                ? Long.parseLong(byInode.group(1))
                : volume.meta().trees().resolve(job.caller, path).inode();
        if (VirtualFiles.isVirtual(inode)) {
          continue;
        }
        TreeWalk.forEach(
            volume,
            job,
            scope.reach(inode),
            true,
            node -> {
              job.advance(node.attr().isFile() ? 1 : 0, 0);
              if (node.attr().isFile()) {
                volume.meta().access().require(job.caller, node.attr(), Access.READ);
                chunks.add(node);
              }
            });
      }
      chunks.flush();
      workers.await();
    }
    boolean checked = request.action() == Request.Action.CHECK && bytes > missingBytes;
    return new Replies.Cached(
        job.first.get(),
        slices,
        bytes,
        missingBytes,
        checked ? Map.of("cache", bytes - missingBytes) : Map.of());
  }

  private void visit(List<Slice> pieces, Workers workers) throws FsException {
    BlockStore store = volume.blocks();
    Set<Block> blocks = ChunkBatches.blocksOf(pieces, store.blockSizeBytes());
    slices += blocks.stream().map(Block::sliceId).distinct().count();
    for (Block block : blocks) {
      bytes += block.sizeBytes();
      if (request.action() == Request.Action.FILL) {
        workers.submit(() -> {
          store.warm(block);
          job.advance(0, block.sizeBytes());
        });
        continue;
      }
      if (request.action() == Request.Action.EVICT) {
        store.cool(block);
      } else if (!store.isWarm(block)) {
        missingBytes += block.sizeBytes();
      }
      job.advance(0, block.sizeBytes());
    }
  }
}
