package io.jfscsi.core.meta.sql;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Check;
import io.jfscsi.core.meta.engine.Commit;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Outcome;
import io.jfscsi.core.meta.engine.Query;
import io.jfscsi.core.meta.engine.Receipt;
import io.jfscsi.core.meta.engine.Values;
import io.jfscsi.core.meta.engine.Write;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Applies a commit in two round trips: one locks and reads what it checks, one writes and commits.
 */
final class Commits {
  private final Dialect dialect;
  private final Database database;
  private final Receipts receipts;

  Commits(Dialect dialect, Database database, Receipts receipts) {
    this.dialect = dialect;
    this.database = database;
    this.receipts = receipts;
  }

  Outcome apply(Commit commit) throws FsException {
    return commit.writes().isEmpty() && commit.receipt() == null
        ? database.read(link -> verify(link, commit.checks()))
        : database.write(link -> attempt(link, commit, true));
  }

  private Outcome verify(Link link, List<Check> checks) throws SQLException {
    Reads reads = Reads.plain(dialect);
    checks.forEach(reads::addFor);
    link.snapshot(reads.statements());
    List<Check> failed = failed(checks, reads.values());
    return failed.isEmpty()
        ? new Outcome.Applied(new Values(), Map.of())
        : conflict(failed, reads.values());
  }

  private Outcome attempt(Link link, Commit commit, boolean mayOpenLane)
      throws SQLException, FsException {
    Receipt receipt = commit.receipt();
    Receipts.Claim claim = receipt == null ? null : receipts.new Claim(receipt);
    Reads locked = lockingReads(commit.checks());
    var clashes = new ArrayList<String>();
    var first = new ArrayList<Sql>(claim == null ? List.of() : claim.lock());
    first.addAll(locked.statements());
    first.addAll(findClashingNames(commit.writes(), clashes));
    if (!first.isEmpty()) {
      link.begin(first);
    }
    if (claim != null) {
      Outcome verdict = claim.verdict();
      if (verdict != null) {
        link.rollBack(List.of());
        return verdict;
      }
      if (!claim.isLaneOpen()) {
        link.rollBack(List.of(claim.openLane()));
        return mayOpenLane ? attempt(link, commit, false) : new Outcome.Conflict(new Values());
      }
    }
    List<Check> failed = failed(commit.checks(), locked.values());
    if (!failed.isEmpty()) {
      // Read anew: a locking read misses a row that was deleted and inserted again while it waited.
      Reads current = Reads.plain(dialect);
      failed.forEach(current::addFor);
      link.rollBack(current.statements());
      return conflict(failed, current.values());
    }
    if (!clashes.isEmpty()) {
      throw new FsException(
          Errno.EEXIST,
          "the database's collation cannot tell this extended attribute from "
              + clashes.getFirst());
    }

    int spread =
        receipt == null
            ? ThreadLocalRandom.current().nextInt()
            : Long.hashCode(receipt.session()) * 7 + receipt.lane();
    var writes = new Writes(dialect, locked.missingRows(), spread);
    for (Write write : commit.writes()) {
      writes.add(write);
    }
    var last = new ArrayList<>(writes.statements());
    if (claim != null) {
      last.add(claim.stamp());
    }
    if (first.isEmpty()) {
      link.atomically(last);
    } else {
      link.commit(last);
    }
    return writes.outcome();
  }

  /**
   * No row lock keeps a new member out of a group, so its inode's row stands for it, as it does for
   * JuiceFS.
   */
  private Reads lockingReads(List<Check> checks) {
    Reads reads = Reads.locking(dialect);
    for (Check check : checks) {
      reads.addFor(check);
      switch (check.query()) {
        case Group.Entries(long inode) -> reads.add(new Key.Inode(inode));
        case Group.Flocks(long inode) -> reads.add(new Key.Inode(inode));
        case Group.Plocks(long inode) -> reads.add(new Key.Inode(inode));
        case Group.Xattrs(long inode) -> reads.add(new Key.Inode(inode));
        default -> {}
      }
    }
    return reads;
  }

  /**
   * In tables that JuiceFS made on MySQL, setting {@code user.A} would overwrite {@code user.a}.
   */
  private List<Sql> findClashingNames(List<Write> writes, List<String> clashes) {
    var queries = new ArrayList<Sql>();
    for (Write write : writes) {
      if (dialect.mayFoldText()
          && write instanceof Write.Put<?> put
          && put.key() instanceof Key.Xattr(long inode, Bytes name)) {
        queries.add(
            Sql.of(
                    "SELECT name FROM " + dialect.name(Table.XATTR) + " WHERE inode=? AND name=?",
                    inode,
                    name.toString())
                .forEachRow(row -> {
                  String stored = row.text();
                  if (!stored.equals(name.toString())) {
                    clashes.add(stored);
                  }
                }));
      }
    }
    return queries;
  }

  private static List<Check> failed(List<Check> checks, Values stored) {
    return checks.stream().filter(check -> !check.holds(stored)).toList();
  }

  private static Outcome conflict(List<Check> failed, Values stored) {
    var current = new Values();
    failed.forEach(check -> copy(check.query(), stored, current));
    return new Outcome.Conflict(current);
  }

  private static <V> void copy(Query<V> query, Values from, Values to) {
    to.put(query, from.get(query));
  }
}
