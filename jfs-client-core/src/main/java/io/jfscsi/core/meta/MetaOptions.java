package io.jfscsi.core.meta;

import java.time.Duration;

/**
 * How a client uses a volume's metadata.
 *
 * @param subdir the directory that serves as the root, made if missing; empty for the volume's own
 * @param backgroundJobs whether this client takes its share of the volume's cleanup
 * @param heartbeat zero for none
 * @param cacheTime how old an answer may be when the engine cannot report changes
 * @param watchChanges whether to have the engine report other clients' changes, and so cache for
 *     longer
 * @param trashName what the trash is called in the root
 * @param mountPoint shown in the session's info
 * @param session the session to take over from a process that has ended, or 0 for a new one
 * @param epoch higher than that of any earlier process of the session, from 1
 */
public record MetaOptions(
    String subdir,
    boolean readOnly,
    boolean backgroundJobs,
    Duration heartbeat,
    Duration cacheTime,
    boolean watchChanges,
    AtimeMode atimeMode,
    String trashName,
    String mountPoint,
    long session,
    int epoch) {

  public static MetaOptions defaults() {
    return new MetaOptions(
        "",
        false,
        true,
        Duration.ofSeconds(12),
        Duration.ofSeconds(1),
        true,
        AtimeMode.NOATIME,
        ".trash",
        "",
        0,
        1);
  }

  /** For a command or a controller: no caching, and no jobs unless it runs them itself. */
  public static MetaOptions forTool(boolean readOnly) {
    return new MetaOptions(
        "",
        readOnly,
        false,
        Duration.ofSeconds(12),
        Duration.ZERO,
        false,
        AtimeMode.NOATIME,
        ".trash",
        "",
        0,
        1);
  }

  public MetaOptions withSubdir(String path) {
    return new MetaOptions(
        path,
        readOnly,
        backgroundJobs,
        heartbeat,
        cacheTime,
        watchChanges,
        atimeMode,
        trashName,
        mountPoint,
        session,
        epoch);
  }

  public MetaOptions forMount(String path, long resumedSession, int newEpoch) {
    return new MetaOptions(
        subdir,
        readOnly,
        backgroundJobs,
        heartbeat,
        cacheTime,
        watchChanges,
        atimeMode,
        trashName,
        path,
        resumedSession,
        newEpoch);
  }
}
