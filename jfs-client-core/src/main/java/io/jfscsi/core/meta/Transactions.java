package io.jfscsi.core.meta;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Commit;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.Outcome;
import io.jfscsi.core.meta.engine.Receipt;
import io.jfscsi.core.meta.engine.Values;
import io.jfscsi.core.metrics.Metric;
import io.jfscsi.core.metrics.Metrics;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Runs mutations: one round trip if what they read from the cache still holds, more if not. */
final class Transactions {
  /** With the pauses between them, about a minute of losing every race. */
  private static final int MAX_ATTEMPTS = 2_000;

  private static final long MAX_PAUSE_NANOS = 60_000_000;

  private static final Metric.Histogram DURATIONS =
      Metrics.seconds(
          "transaction_durations_histogram_seconds",
          "Time of a metadata transaction, with its retries");
  private static final Metric.Counter RESTARTS =
      Metrics.counter("transaction_restart", "Transactions that met a conflict and ran again");

  interface Body<T> {
    T run(Transaction txn) throws FsException;
  }

  interface Steps {
    void run(Transaction txn) throws FsException;
  }

  private final Engine engine;
  private final Records records;
  private final RecordCache cache;
  private final Session session;
  private final Accounts accounts;
  private final Courtesy courtesy;
  private final Deque<Integer> spareLanes = new ConcurrentLinkedDeque<>();
  private final AtomicInteger nextSpareLane = new AtomicInteger(Lane.LIMIT);

  Transactions(
      Engine engine, Records records, RecordCache cache, Session session, Accounts accounts) {
    this.engine = engine;
    this.records = records;
    this.cache = cache;
    this.session = session;
    this.accounts = accounts;
    courtesy = new Courtesy(engine);
  }

  /** Runs a caller's mutation, unless a predecessor already has. */
  Effect run(Caller caller, Body<Effect> body) throws FsException {
    Lane lane = caller.lane();
    if (lane == null) {
      return call(body);
    }
    return session.wasApplied(lane)
        ? lane.intended()
        : attempt(lane.id(), false, body, lane::intend);
  }

  /** Whether a predecessor applied the caller's mutation, so that {@link #run} will not. */
  boolean isReplay(Caller caller) {
    return caller.lane() != null && session.wasApplied(caller.lane());
  }

  <T> T call(Body<T> body) throws FsException {
    return call(false, body);
  }

  /** For one of the many commits on a whole tree. It should fetch what it needs at its start. */
  <T> T callInBulk(Body<T> body) throws FsException {
    return call(true, body);
  }

  private <T> T call(boolean bulk, Body<T> body) throws FsException {
    Integer spare = spareLanes.pollFirst();
    int lane = spare != null ? spare : nextSpareLane.getAndIncrement();
    try {
      return attempt(lane, bulk, body, (sequence, result) -> {});
    } finally {
      spareLanes.addFirst(lane);
    }
  }

  void run(Steps steps) throws FsException {
    call(txn -> {
      steps.run(txn);
      return true;
    });
  }

  private <T> T attempt(int lane, boolean bulk, Body<T> body, BiConsumer<Long, T> journal)
      throws FsException {
    session.requireWritable();
    long start = System.nanoTime();
    var fresh = new Values();
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      var txn = new Transaction(records, cache, fresh, session.setting().changeLog(), bulk);
      try {
        T result;
        try {
          result = body.run(txn);
          accounts.admit(txn.ledger);
        } catch (FsException refusal) {
          if (refusal.errno() == Errno.EIO || holds(txn, fresh)) {
            throw refusal;
          }
          txn.forgetUnchecked();
          continue;
        }
        if (txn.changesNothing() ? holds(txn, fresh) : commit(txn, fresh, lane, result, journal)) {
          DURATIONS.observeSince(start);
          return result;
        }
      } finally {
        txn.end();
      }
      txn.forgetUnchecked();
      RESTARTS.increment();
      // The first conflicts only correct the cache. Later ones are races, which a pause breaks up.
      if (attempt >= 3) {
        LockSupport.parkNanos(
            ThreadLocalRandom.current()
                .nextLong(Math.min(MAX_PAUSE_NANOS, 50_000L * attempt * attempt)));
      }
    }
    throw new FsException(
        Errno.EIO,
        "other clients kept changing the same records for " + MAX_ATTEMPTS + " attempts");
  }

  /** An error or a no-op is only as true as what it read. */
  private boolean holds(Transaction txn, Values fresh) throws FsException {
    return !txn.hasGuessed()
        || send(txn, new Commit(txn.checks(), List.of(), null, !txn.bulk), fresh) != null;
  }

  private <T> boolean commit(
      Transaction txn, Values fresh, int lane, T result, BiConsumer<Long, T> journal)
      throws FsException {
    courtesy.before(txn.touchedDirectories());
    Receipt receipt = session.receipt(lane);
    journal.accept(receipt.sequence(), result);
    var commit =
        new Commit(
            txn.checks(), txn.writes(receipt.session(), receipt.sequence()), receipt, !txn.bulk);
    long askedAt = cache.now();
    Outcome.Applied applied = send(txn, commit, fresh);
    if (applied == null) {
      return false;
    }
    txn.applied(commit.writes(), applied, askedAt);
    accounts.applied(txn.ledger, applied.results());
    return true;
  }

  private Outcome.@Nullable Applied send(Transaction txn, Commit commit, Values fresh)
      throws FsException {
    long askedAt = cache.now();
    Outcome outcome;
    try {
      outcome = engine.commit(commit);
    } catch (FsException e) {
      txn.lost(commit.writes());
      throw e;
    }
    return switch (outcome) {
      case Outcome.Applied applied -> applied;
      case Outcome.Conflict(Values current) -> {
        if (!txn.bulk) {
          cache.store(current, askedAt);
        }
        fresh.putAll(current);
        yield null;
      }
      case Outcome.Fenced _ ->
          throw new FsException(Errno.EIO, "another process has taken over this client's session");
    };
  }
}
