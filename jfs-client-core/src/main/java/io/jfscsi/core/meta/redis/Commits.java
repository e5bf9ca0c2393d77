package io.jfscsi.core.meta.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Check;
import io.jfscsi.core.meta.engine.Commit;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Outcome;
import io.jfscsi.core.meta.engine.Receipt;
import io.jfscsi.core.meta.engine.Values;
import io.jfscsi.core.meta.engine.Write;
import io.jfscsi.core.meta.record.Inodes;
import java.io.IOException;
import java.io.InputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Sends each commit as one call of {@code commit.lua}. */
record Commits(Link link, Layout layout, Tracking tracking) {
  private static final int MAX_RESPELLINGS = 3;
  private static final String SCRIPT;
  private static final String DIGEST;

  static {
    try (InputStream source =
        Objects.requireNonNull(Commits.class.getResourceAsStream("commit.lua"))) {
      byte[] text = source.readAllBytes();
      SCRIPT = new String(text, UTF_8);
      DIGEST = HexFormat.of().formatHex(MessageDigest.getInstance("SHA-1").digest(text));
    } catch (IOException | NoSuchAlgorithmException e) {
      throw new IllegalStateException("cannot load the commit script", e);
    }
  }

  Outcome commit(Commit commit) throws FsException {
    List<Reply> stored = List.of();
    for (int respellings = 0; respellings < MAX_RESPELLINGS; respellings++) {
      var steps =
          new Steps(layout.receipts(commit.receipt() == null ? 0 : commit.receipt().session()));
      var checks = new CheckSteps(layout, steps);
      Iterator<Reply> spellings = stored.iterator();
      for (Check check : commit.checks()) {
        if (stored.isEmpty()) {
          checks.add(check);
        } else {
          checks.addAsStored(check, spellings);
        }
      }
      int checkCount = steps.count();
      var writes = new WriteSteps(layout, steps);
      writes.addAll(commit.writes());
      Set<String> deleted = untrackDeleted(commit, steps);
      List<Reply> reply = send(commit, steps, checkCount, deleted);
      switch (reply.getFirst().text()) {
        case "applied" -> {
          return writes.applied(reply);
        }
        case "repeated" -> {
          return new Outcome.Applied(new Values(), Map.of());
        }
        case "fenced" -> {
          return new Outcome.Fenced();
        }
        case "withdrawn" -> {
          return new Outcome.Conflict(new Values());
        }
        default -> stored = reply.subList(1, reply.size());
      }
      var current = new Values();
      Iterator<Reply> replies = stored.iterator();
      commit.checks().forEach(check -> layout.decode(check.query(), replies, current));
      // If all checks hold, another client stored one of the values in bytes that differ from ours.
      if (!commit.checks().stream().allMatch(check -> check.holds(current))) {
        return new Outcome.Conflict(current);
      }
    }
    return new Outcome.Conflict(new Values());
  }

  /** The keys of inodes that the commit deletes, which the server would remember for nothing. */
  private Set<String> untrackDeleted(Commit commit, Steps steps) {
    var deleted = new HashSet<String>();
    for (Write write : commit.writes()) {
      if (write instanceof Write.Delete(Key.Inode inode)) {
        deleted.add(layout.cells(inode).getFirst().key());
        String entries = layout.cells(new Key.Edge(inode.inode(), Bytes.EMPTY)).getFirst().key();
        if (steps.keys().contains(entries)) {
          // Only a change makes the server forget a key, and an empty directory has none to delete.
          steps.add("HSET", entries, "", "");
          steps.add("HDEL", entries, "");
          deleted.add(entries);
        }
      }
    }
    return deleted;
  }

  private List<Reply> send(Commit commit, Steps steps, int checkCount, Set<String> deleted)
      throws FsException {
    var watched = new ArrayList<String>();
    for (String key : steps.keys()) {
      if ((commit.followsInodes() ? layout.isInodeOrDirectory(key) : layout.isDirectory(key))
          && !deleted.contains(key)) {
        watched.add(key);
      }
    }
    return link.run((wire, repeat) -> {
      String flags = repeat ? "r" : "";
      Reply reply = call(wire, steps, header(commit.receipt(), flags, checkCount), watched);
      if (reply.error().contains("OOM ")
          && (repeat || commit.writes().stream().anyMatch(Commits::helpsToFreeRoom))) {
        reply = call(wire, steps, header(commit.receipt(), flags + "f", checkCount), watched);
      }
      List<Reply> results = link.check(reply).list();
      if (!deleted.isEmpty() && !results.getFirst().text().equals("applied")) {
        tracking.report(deleted);
      }
      return results;
    });
  }

  private Reply call(Wire wire, Steps steps, List<Object> header, List<String> watched)
      throws IOException {
    Reply reply = tracking.call(wire, steps.call("EVALSHA", DIGEST, header), watched);
    return reply.error().startsWith("NOSCRIPT")
        ? tracking.call(wire, steps.call("EVAL", SCRIPT, header), watched)
        : reply;
  }

  private static List<Object> header(@Nullable Receipt receipt, String flags, int checkCount) {
    return receipt == null
        ? List.of(0, "", 0, flags, checkCount)
        : List.of(receipt.epoch(), receipt.lane(), receipt.sequence(), flags, checkCount);
  }

  /** Deletions, and all that a client must write to start, stay alive and delete. */
  private static boolean helpsToFreeRoom(Write write) {
    return switch (write) {
      case Write.Delete _, Write.TrimLog _ -> true;
      case Write.Put<?> put ->
          put.key() instanceof Key.SessionExpiry
              || put.key() instanceof Key.Count
              || put.key() instanceof Key.Note
              || (put.key() instanceof Key.Edge edge && edge.parent() == Inodes.TRASH);
      default -> false;
    };
  }
}
