package io.jfscsi.core.meta.sql;

import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Outcome;
import io.jfscsi.core.meta.engine.Receipt;
import io.jfscsi.core.meta.engine.Values;
import io.jfscsi.core.meta.record.Time;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Sessions' receipts, as rows of {@code counter}: {@code ack<session>.<lane>}, {@code .epoch} and
 * {@code .until}.
 *
 * <p>A commit locks its lane's row and then reads the epoch. Fencing raises the epoch and then
 * locks every lane. So a commit either ends before the lanes are read or sees the new epoch, and
 * commits share no lock.
 */
final class Receipts {
  private static final String UNTIL = "until";
  private static final String EPOCH = "epoch";
  private final Dialect dialect;
  private final Database database;
  private final Counters counters;
  private final String table;

  Receipts(Dialect dialect, Database database) {
    this.dialect = dialect;
    this.database = database;
    counters = new Counters(dialect);
    table = dialect.name(Table.COUNTER);
  }

  private static String prefix(long session) {
    return "ack" + session + ".";
  }

  /** What one attempt learns of its receipt. */
  final class Claim {
    private final Receipt receipt;
    private final String lane;
    private long lastSequence = -1;
    private long epoch;

    Claim(Receipt receipt) {
      this.receipt = receipt;
      lane = prefix(receipt.session()) + receipt.lane();
    }

    List<Sql> lock() {
      String select = "SELECT value FROM " + table + " WHERE name=?";
      return List.of(
          Sql.of(select + dialect.forUpdate(), lane).forEachRow(row -> lastSequence = row.number()),
          Sql.of(select, prefix(receipt.session()) + EPOCH)
              .forEachRow(row -> epoch = row.number()));
    }

    /**
     * Fencing cannot see a row that is not committed, so a new lane is opened in a transaction of
     * its own.
     */
    boolean isLaneOpen() {
      return lastSequence >= 0;
    }

    Sql openLane() {
      return counters.setIfAbsent(lane, 0);
    }

    /** The commit's outcome, if the receipt alone decides it. */
    @Nullable Outcome verdict() {
      if (lastSequence == receipt.sequence()) {
        return new Outcome.Applied(new Values(), Map.of());
      }
      if (epoch > receipt.epoch()) {
        return new Outcome.Fenced();
      }
      return lastSequence > receipt.sequence() ? new Outcome.Conflict(new Values()) : null;
    }

    Sql stamp() {
      return Sql.of("UPDATE " + table + " SET value=? WHERE name=?", receipt.sequence(), lane);
    }
  }

  Map<Integer, Long> fence(long session, int epoch) throws FsException {
    database.write(List.of(counters.raiseTo(prefix(session) + EPOCH, epoch)));
    return database.write(link -> {
      var lanes = new HashMap<Integer, Long>();
      link.atomically(
          List.of(
              Sql.of(
                      "SELECT name,value FROM "
                          + table
                          + " WHERE name LIKE ?"
                          + dialect.forUpdate(),
                      prefix(session) + "%")
                  .forEachRow(row -> {
                    String lane = row.text().substring(prefix(session).length());
                    long sequence = row.number();
                    if (sequence > 0 && !lane.equals(EPOCH) && !lane.equals(UNTIL)) {
                      lanes.put(Integer.parseInt(lane), sequence);
                    }
                  })));
      return lanes;
    });
  }

  /** Also sweeps the receipts of sessions whose time is up. */
  void keep(long session, Duration time) throws FsException {
    long now = Time.now().seconds();
    Sql own =
        time.isZero()
            ? drop(prefix(session))
            : counters.set(prefix(session) + UNTIL, now + Math.max(1, time.toSeconds()));
    database.write(link -> {
      var sweeps = new ArrayList<Sql>();
      link.atomically(
          List.of(
              own,
              Sql.of(
                      "SELECT name FROM " + table + " WHERE name LIKE ? AND value<? LIMIT 100",
                      "ack%." + UNTIL,
                      now)
                  .forEachRow(row -> sweeps.add(drop(row.text().replace(UNTIL, ""))))));
      link.run(sweeps);
      return true;
    });
  }

  private Sql drop(String prefix) {
    return Sql.of("DELETE FROM " + table + " WHERE name LIKE ?", prefix + "%");
  }
}
