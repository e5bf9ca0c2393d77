package io.jfscsi.core.control;

import com.google.gson.JsonObject;
import io.jfscsi.core.FsException;
import io.jfscsi.core.cache.Block;
import io.jfscsi.core.meta.Access;
import io.jfscsi.core.meta.record.LockMode;
import io.jfscsi.core.meta.record.Node;
import io.jfscsi.core.meta.record.Slice;
import io.jfscsi.core.volume.Volume;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;

/** Describes one inode: its totals, paths, pieces and locks. */
final class Inspection {
  private static final int MOST_PIECES = 50_000;

  /** Without its copies in the reply, which take four times as much. */
  private static final int BYTES_PER_PIECE = 160;

  private final Volume volume;
  private final Scope scope;
  private final Job job;
  private final List<Replies.Piece> pieces = new ArrayList<>();
  private final List<Replies.ObjectPiece> objects = new ArrayList<>();
  private boolean truncated;

  Inspection(Volume volume, Scope scope, Job job) {
    this.volume = volume;
    this.scope = scope;
    this.job = job;
  }

  Replies.Info describe(Request.Info request) throws FsException {
    Node node = scope.reach(request.inode());
    Replies.Totals totals =
        new Summarizing(volume, job, request.strict()).totals(node, request.recursive());
    if (node.attr().isFile()) {
      volume.meta().access().require(job.caller, node.attr(), Access.READ);
      var chunks =
          new ChunkBatches(
              volume.engine(),
              (file, index, records) -> {
                job.advance(0, 0);
                int before = pieces.size() + objects.size();
                ChunkBatches.visible(file.attr().length(), index, records)
                    .forEach(piece -> add(index, piece, request.raw()));
                job.hold((long) BYTES_PER_PIECE * (pieces.size() + objects.size() - before));
              });
      chunks.add(node);
      chunks.flush();
    }
    List<Replies.Flock> flocks = new ArrayList<>();
    volume
        .meta()
        .locks()
        .flocksOn(node.inode())
        .forEach((key, mode) ->
            flocks.add(
                new Replies.Flock(
                    key.owner().session(),
                    unsigned(key.owner().token()),
                    mode == LockMode.READ ? "R" : "W")));
    List<Replies.Plock> plocks = new ArrayList<>();
    volume
        .meta()
        .locks()
        .rangesOn(node.inode())
        .forEach((key, ranges) ->
            ranges.forEach(range ->
                plocks.add(
                    new Replies.Plock(
                        key.owner().session(),
                        unsigned(key.owner().token()),
                        range.mode() == LockMode.READ ? 0 : 1,
                        Integer.toUnsignedLong(range.pid()),
                        unsigned(range.start()),
                        unsigned(range.end())))));
    return new Replies.Info(
        request.inode(),
        false,
        "",
        totals,
        scope.paths(node.inode()),
        pieces,
        objects,
        plocks,
        flocks,
        tier(node.attr().tier()),
        truncated);
  }

  private void add(int index, Slice piece, boolean raw) {
    if (pieces.size() + objects.size()
        >= Math.min(MOST_PIECES, job.room.capacity() / (6 * BYTES_PER_PIECE))) {
      truncated = true;
    } else if (raw) {
      pieces.add(
          new Replies.Piece(
              index,
              piece.id(),
              piece.isHole() ? piece.length() : piece.sizeBytes(),
              piece.offset(),
              piece.length()));
    } else if (piece.isHole()) {
      objects.add(new Replies.ObjectPiece(index, "", piece.length(), 0, piece.length()));
    } else {
      int blockBytes = volume.blocks().blockSizeBytes();
      for (Block block : ChunkBatches.blocksOf(piece, blockBytes)) {
        int start = block.index() * blockBytes;
        int from = Math.max(0, piece.offset() - start);
        int to = Math.min(block.sizeBytes(), piece.offset() + piece.length() - start);
        objects.add(
            new Replies.ObjectPiece(
                index,
                volume.setting().name() + "/" + volume.blocks().key(block),
                block.sizeBytes(),
                from,
                to - from));
      }
    }
  }

  private Replies.TierInfo tier(int id) {
    JsonObject tiers = volume.meta().session().setting().object("Tiers");
    return tiers != null && tiers.get(Integer.toString(id)) instanceof JsonObject tier
        ? Replies.JSON.fromJson(tier, Replies.TierInfo.class)
        : new Replies.TierInfo(id, "", "");
  }

  private static BigInteger unsigned(long value) {
    return new BigInteger(Long.toUnsignedString(value));
  }
}
