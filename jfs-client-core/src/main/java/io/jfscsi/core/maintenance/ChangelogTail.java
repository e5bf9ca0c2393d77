package io.jfscsi.core.maintenance;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.Metadata;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.Group;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads the changelog from a version on. */
public final class ChangelogTail {
  private static final Logger LOG = LoggerFactory.getLogger(ChangelogTail.class);

  private final Engine engine;
  private long version;

  /** Starts after a version; after the latest if it is 0. */
  public ChangelogTail(Engine engine, long after) throws FsException {
    if (!Metadata.loadSetting(engine).changeLog()) {
      throw new FsException(
          Errno.EINVAL, "the changelog is off; turn it on with 'jfs config META-URL --changelog'");
    }
    this.engine = engine;
    version = after == 0 ? latestVersion(engine) : after;
  }

  static long latestVersion(Engine engine) throws FsException {
    var latest = new AtomicLong();
    Scans.forEach(
        engine,
        new Group.AllLogLines(0),
        (key, _) -> latest.accumulateAndGet(key.version(), Math::max));
    return latest.get();
  }

  /** Hands over the lines that are new since the last call, with their versions. */
  public void poll(BiConsumer<Long, String> lines) throws FsException {
    Scans.forEach(
        engine,
        new Group.AllLogLines(version),
        (key, line) -> {
          if (version != 0 && key.version() > version + 1) {
            LOG.warn("versions {} to {} are not in the changelog", version + 1, key.version() - 1);
          }
          version = key.version();
          lines.accept(version, line);
        });
  }
}
