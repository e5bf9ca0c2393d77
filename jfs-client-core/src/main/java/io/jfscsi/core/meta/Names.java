package io.jfscsi.core.meta;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Lru;
import io.jfscsi.core.meta.engine.Key;
import java.time.Duration;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What makes a valid name, and under which name each inode was last handed to a caller. */
public final class Names {
  static final int MAX_BYTES = 255;
  static final Bytes DOT = Bytes.of(".");
  static final Bytes DOT_DOT = Bytes.of("..");

  private record HandedOut(Key.Edge edge, long atNanos) {}

  private final Lru<Long, HandedOut> handedOut = new Lru<>(RecordCache.CAPACITY / 2);
  private final MissingNames missing = new MissingNames();
  private volatile boolean keepsMissing;

  public static void requireValid(Bytes name) throws FsException {
    if (name.length() > MAX_BYTES) {
      throw new FsException(Errno.ENAMETOOLONG, "a name has at most " + MAX_BYTES + " bytes");
    }
    boolean valid = name.length() > 0 && !name.equals(DOT) && !name.equals(DOT_DOT);
    for (byte b : name.array()) {
      valid &= b != '/' && b != 0;
    }
    if (!valid) {
      throw new FsException(Errno.EINVAL, "'" + name + "' is not a valid name");
    }
  }

  static FsException missing(Bytes name) {
    return new FsException(Errno.ENOENT, "'" + name + "' does not exist");
  }

  static FsException taken(Bytes name) {
    return new FsException(Errno.EEXIST, "'" + name + "' exists");
  }

  void remember(long inode, Key.Edge edge) {
    handedOut.put(inode, new HandedOut(edge, System.nanoTime()));
    if (keepsMissing) {
      missing.remove(edge);
    }
  }

  void forget(long inode, Key.Edge edge) {
    handedOut.update(inode, name -> name != null && name.edge().equals(edge) ? null : name);
  }

  Key.@Nullable Edge of(long inode) {
    HandedOut name = handedOut.get(inode);
    return name == null ? null : name.edge();
  }

  Key.@Nullable Edge handedOutWithin(Duration time, long inode) {
    HandedOut name = handedOut.get(inode);
    return name == null || System.nanoTime() - name.atNanos() > time.toNanos() ? null : name.edge();
  }

  void keepMissing(boolean keep) {
    keepsMissing = keep;
  }

  boolean keepsMissing() {
    return keepsMissing;
  }

  void rememberMissing(Key.Edge edge) {
    if (keepsMissing) {
      missing.add(edge);
    }
  }

  Set<Bytes> takeMissing(long directory) {
    return missing.takeAll(directory);
  }
}
