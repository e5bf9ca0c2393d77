package io.jfscsi.core.meta;

import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Values;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.Entry;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.Node;
import io.jfscsi.core.meta.record.Time;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Resolves one name, in as few round trips as the promised freshness allows. */
final class Lookups {
  private static final int MAX_TRIES = 10;

  private final Context context;
  private final Records records;
  private final CreationBursts bursts;

  private final Folders folders;

  Lookups(Context context, Listings listings) {
    folders = new Folders(context, listings);
    this.context = context;
    records = context.records();
    bursts = context.bursts();
  }

  @Nullable Seen find(Caller caller, Key.Edge edge) throws FsException {
    Seen seen = cached(edge);
    if (seen == null && !isKnownMissing(caller, edge)) {
      seen = ask(edge);
      if (seen != null || bursts.isCreating(caller, edge)) {
        folders.asked(edge.parent(), seen != null);
      }
    }
    if (seen == null) {
      bursts.missed(caller, edge);
      context.names().rememberMissing(edge);
    } else {
      context.names().remember(seen.inode(), edge);
    }
    return seen;
  }

  /** As a rule a miss is not cached: a file that another client has closed must be found. */
  private boolean isKnownMissing(Caller caller, Key.Edge edge) {
    if (bursts.isCreating(caller, edge) && folders.lacks(edge)) {
      return true;
    }
    if (!context.names().keepsMissing() || !context.cache().isTrusted()) {
      return false;
    }
    long maxAge = context.options().cacheTime().toNanos();
    Records.Aged<Entry> entry = records.cached(edge, maxAge);
    Records.Aged<Attr> parent = records.cached(new Key.Inode(edge.parent()), maxAge);
    return entry != null
        && entry.value() == null
        && parent != null
        && parent.value() instanceof Attr attr
        && attr.parent() <= Inodes.TRASH;
  }

  /** Runs a mutation that adds a name. Whatever its fate, the name may exist afterwards. */
  Node adding(Caller caller, Key.Edge edge, Addition addition) throws FsException {
    try {
      Node node = addition.run();
      context.names().remember(node.inode(), edge);
      bursts.created(caller, edge);
      return node;
    } finally {
      folders.mayHave(edge);
    }
  }

  void makingDirectory(Transaction txn, long inode) {
    folders.making(txn, inode);
  }

  interface Addition {
    Node run() throws FsException;
  }

  private @Nullable Seen cached(Key.Edge edge) {
    long maxAge = context.options().cacheTime().toNanos();
    Records.Aged<Entry> entry = records.cached(edge, maxAge);
    if (entry == null || entry.value() == null) {
      return null;
    }
    long inode = entry.value().inode();
    Records.Aged<Attr> attr = records.cached(new Key.Inode(inode), maxAge);
    if (attr == null || attr.value() == null) {
      return null;
    }
    return new Seen(new Node(inode, attr.value()), Math.max(entry.ageNanos(), attr.ageNanos()));
  }

  private @Nullable Seen ask(Key.Edge edge) throws FsException {
    // The inode that the name led to last time is asked for in the same round trip.
    Entry expected = records.last(edge);
    for (int tries = 0; tries < MAX_TRIES; tries++) {
      var key = new Key.Inode(expected == null ? edge.parent() : expected.inode());
      Values values = records.fetch(List.of(edge, key));
      Entry entry = values.get(edge);
      if (entry == null) {
        Attr parent =
            expected == null ? values.get(key) : records.fetch(new Key.Inode(edge.parent()));
        if (parent == null || parent.parent() > Inodes.TRASH) {
          // The directory was removed, and its own name may lead to a new one by now.
          return missingIn(edge.parent(), parent);
        }
        return null;
      }
      Attr attr =
          entry.equals(expected) ? values.get(key) : records.fetch(new Key.Inode(entry.inode()));
      if (attr != null) {
        return new Seen(new Node(entry.inode(), attr), 0);
      }
      if (entry.equals(expected) && entry.equals(records.fetch(edge))) {
        // The inode is lost. Showing the name lets its owner remove it.
        return new Seen(
            new Node(entry.inode(), Attr.of(entry.type(), 0, edge.parent(), Time.EPOCH)),
            Long.MAX_VALUE);
      }
      expected = entry;
    }
    throw Records.gone(edge.parent());
  }

  /** A directory in the trash is stale only to those who reached it by its old name. */
  private @Nullable Seen missingIn(long directory, @Nullable Attr attr) throws FsException {
    Key.Edge name = context.names().of(directory);
    if (attr == null || (name != null && !Inodes.isTrash(name.parent()))) {
      if (name != null) {
        context.cache().doubt(name);
      }
      throw Records.gone(directory);
    }
    return null;
  }
}
