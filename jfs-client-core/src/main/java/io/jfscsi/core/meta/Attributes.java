package io.jfscsi.core.meta;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Values;
import io.jfscsi.core.meta.engine.Write;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.AttrBuilder;
import io.jfscsi.core.meta.record.AttrField;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.Node;
import io.jfscsi.core.meta.record.Time;
import io.jfscsi.core.meta.record.Usage;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads and changes an inode's attributes. */
public final class Attributes {
  private static final Logger LOG = LoggerFactory.getLogger(Attributes.class);
  private static final Bytes CAPABILITY = Bytes.of("security.capability");
  private static final int PROTECTION = Attr.IMMUTABLE | Attr.APPEND_ONLY;

  private final Context context;
  private final Chunks chunks;
  private final Locks locks;

  Attributes(Context context, Chunks chunks, Locks locks) {
    this.locks = locks;
    this.context = context;
    this.chunks = chunks;
  }

  /** The attributes, no older than the configured timeout. */
  public Seen get(long inode) throws FsException {
    return context.root().out(context.recent(context.root().in(inode)));
  }

  /** The attributes as the engine has them now. */
  public Attr fetch(long inode) throws FsException {
    return context.records().inode(context.root().in(inode), 0).attr();
  }

  /**
   * As {@link #get} for many inodes, in at most one round trip. Those that are gone are left out.
   */
  public Map<Long, Seen> getAll(Collection<Long> inodes) throws FsException {
    var found = new HashMap<Long, Seen>();
    var missing = new ArrayList<Key.Inode>();
    for (long inode : inodes) {
      var key = new Key.Inode(context.root().in(inode));
      Records.Aged<Attr> cached =
          context.records().cached(key, context.options().cacheTime().toNanos());
      if (cached == null || cached.value() == null) {
        missing.add(key);
      } else {
        found.put(inode, new Seen(new Node(inode, cached.value()), cached.ageNanos()));
      }
    }
    Values fetched = context.records().fetch(missing);
    for (Key.Inode key : missing) {
      Attr attr = fetched.get(key);
      if (attr != null) {
        long inode = context.root().out(key.inode());
        found.put(inode, new Seen(new Node(inode, attr), 0));
      }
    }
    return found;
  }

  /** Applies the whole change in one commit. */
  public Attr set(Caller caller, long inode, AttrChange change) throws FsException {
    long stored = context.root().in(inode);
    if (change.length != null && !context.transactions().isReplay(caller)) {
      shrinkInSteps(caller, stored, change, change.length);
    }
    return context
        .transactions()
        .run(caller, txn -> apply(txn, caller, stored, change))
        .node()
        .attr();
  }

  /** No commit frees more than a bounded number of chunks, so a huge file shrinks from its end. */
  private void shrinkInSteps(Caller caller, long inode, AttrChange change, long length)
      throws FsException {
    long oldLength = context.recent(inode).attr().length();
    for (long step : chunks.shrinkSteps(inode, oldLength, length)) {
      var partial = new AttrChange().length(step);
      partial.byHandle = change.byHandle;
      context.transactions().call(txn -> apply(txn, caller, inode, partial));
    }
  }

  private Effect apply(Transaction txn, Caller caller, long inode, AttrChange change)
      throws FsException {
    Attr old = txn.inode(inode);
    requireAllowed(caller, inode, old, change);
    AttrBuilder edited = old.edit();
    if (change.length != null) {
      locks.requireStillHeld(txn, inode);
      chunks.resize(txn, inode, old, change.length);
      edited.length(change.length).mtime(Chunks.newMtime(old, txn.now));
      txn.log(() ->
          Changelog.call(
              "TRUNCATE",
              inode,
              old.length(),
              Objects.requireNonNull(change.length),
              change.byHandle ? 1 : 0));
    }
    int gid = Objects.requireNonNullElse(change.gid, old.gid());
    edited.uid(Objects.requireNonNullElse(change.uid, old.uid())).gid(gid);
    edited
        .flags(Objects.requireNonNullElse(change.flags, old.flags()))
        .tier(Objects.requireNonNullElse(change.tier, old.tier()));
    if (change.atimeNow || change.atime != null) {
      edited.atime(change.atimeNow ? txn.now : Objects.requireNonNull(change.atime));
    }
    if (change.mtimeNow || change.mtime != null) {
      edited.mtime(
          change.mtimeNow ? Chunks.newMtime(old, txn.now) : Objects.requireNonNull(change.mtime));
    }
    if (change.mode != null) {
      boolean outsider = !caller.checked() && !caller.isRoot() && !caller.isIn(gid);
      edited.mode(outsider ? change.mode & ~Attr.SETGID : change.mode);
      if (old.accessAcl() != 0) {
        edited.accessAcl(
            context.records().aclId(context.records().acl(old.accessAcl()).withMode(change.mode)));
      }
    } else if ((change.killPrivileges || change.setsOwner()) && !old.isDirectory()) {
      edited.mode(withoutPrivileges(caller, old));
    }
    boolean onlyKills =
        change.killPrivileges
            && change.logMask() == 1
            && change.mode == null
            && change.length == null;
    if (onlyKills && edited.build().equals(old)) {
      return Effect.on(inode, old);
    }
    Attr attr = edited.ctime(txn.now).build();
    txn.put(new Key.Inode(inode), attr);
    if (change.setsOwner() && old.isFile()) {
      txn.delete(new Key.Xattr(inode, CAPABILITY));
    }
    if (change.setsOwner() && inode != Inodes.ROOT) {
      context.accounts().chargeInode(txn.ledger, old, Usage.of(attr).negated());
      context.accounts().chargeInode(txn.ledger, attr, Usage.of(attr));
    }
    if (change.logMask() != 0) {
      txn.log(() ->
          Changelog.call(
              "SETATTR",
              inode,
              change.logMask(),
              0,
              Changelog.unsigned(attr.uid()),
              Changelog.unsigned(attr.gid()),
              attr.mode(),
              attr.flags(),
              attr.atime().seconds(),
              attr.mtime().seconds(),
              attr.atime().nanos(),
              attr.mtime().nanos(),
              attr.ctime().seconds(),
              attr.ctime().nanos(),
              attr.accessAcl()));
    }
    return Effect.on(inode, attr);
  }

  /** Setgid without group execute marks mandatory locking, and stays for members of the group. */
  private static int withoutPrivileges(Caller caller, Attr attr) {
    int mode = attr.mode() & ~Attr.SETUID;
    boolean keepsSetgid =
        (mode & Attr.SETGID) == 0
            || ((mode & 0010) == 0 && (caller.isRoot() || caller.isIn(attr.gid())));
    return keepsSetgid ? mode : mode & ~Attr.SETGID;
  }

  private void requireAllowed(Caller caller, long inode, Attr old, AttrChange change)
      throws FsException {
    if (Inodes.isTrash(inode)) {
      throw Access.denied("the trash's own directories cannot be changed");
    }
    if (!change.byHandle && old.parent() > Inodes.TRASH) {
      Key.Edge name = context.names().of(inode);
      if (name != null && !Inodes.isTrash(name.parent())) {
        // Another client removed or replaced it, and its name may lead to a new file by now.
        context.cache().doubt(name);
        throw Records.gone(inode);
      }
      if (name != null) {
        Access.requireOutsideTrash(old);
      }
    }
    if (change.mode != null
        || change.setsOwner()
        || change.length != null
        || change.atime != null
        || change.mtime != null
        || (old.has(Attr.IMMUTABLE) && change.setsTimes())) {
      Access.requireUnprotected(old);
    }
    if (change.flags != null) {
      // The kernel leaves these checks to the file system.
      if (!caller.isRoot()
          && (caller.uid() != old.uid() || ((change.flags ^ old.flags()) & PROTECTION) != 0)) {
        throw Access.denied("only root may change these flags");
      }
    }
    if (caller.checked() || caller.isRoot()) {
      return;
    }
    if (change.mode != null
        || change.setsOwner()
        || change.atime != null
        || change.mtime != null
        || change.tier != null) {
      Access.requireOwner(caller, old);
    }
    if ((change.uid != null && change.uid != old.uid())
        || (change.gid != null && change.gid != old.gid() && !caller.isIn(change.gid))) {
      throw Access.denied("only root may give a file away");
    }
    if (!change.byHandle
        && (change.length != null || (change.setsTimes() && caller.uid() != old.uid()))) {
      context.access().require(caller, old, Access.WRITE);
    }
  }

  /** Notes that the inode was read, if the atime mode asks for that. */
  public void accessed(long inode) {
    try {
      noteAccess(inode);
    } catch (FsException e) {
      // A full or absent engine must not fail a read that has its bytes.
      LOG.debug("the access time of inode {} stays: {}", inode, e.getMessage());
    }
  }

  private void noteAccess(long inode) throws FsException {
    AtimeMode mode = context.options().atimeMode();
    long stored = context.root().in(inode);
    if (mode == AtimeMode.NOATIME
        || context.options().readOnly()
        || !mode.isDue(context.recent(stored).attr(), Time.now())) {
      return;
    }
    context
        .transactions()
        .run(txn -> {
          Attr attr = txn.inode(stored, Set.of());
          txn.write(
              new Write.Patch(
                  new Key.Inode(stored),
                  Set.of(AttrField.ATIME),
                  attr.edit().atime(txn.now).build(),
                  0));
          txn.log(() -> Changelog.call("ACCESS", stored));
        });
  }
}
