package io.jfscsi.core.meta;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Key;
import org.jspecify.annotations.Nullable;

/** What makes a valid name, and under which name each inode was last handed to a caller. */
public final class Names {
  static final int MAX_BYTES = 255;
  static final Bytes DOT = Bytes.of(".");
  static final Bytes DOT_DOT = Bytes.of("..");

  private final Cache<Long, Key.Edge> handedOut =
      Caffeine.newBuilder().executor(Runnable::run).maximumSize(RecordCache.CAPACITY / 2).build();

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
    handedOut.put(inode, edge);
  }

  void forget(long inode, Key.Edge edge) {
    handedOut.asMap().remove(inode, edge);
  }

  Key.@Nullable Edge of(long inode) {
    return handedOut.getIfPresent(inode);
  }
}
