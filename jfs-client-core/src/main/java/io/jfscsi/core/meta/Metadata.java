package io.jfscsi.core.meta;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.Node;
import io.jfscsi.core.metrics.Metrics;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * One client's view of a volume's metadata. Its root is inode 1, also when that is a subdirectory.
 */
public final class Metadata implements AutoCloseable {
  /** How long closing waits for deleted data to leave the store. */
  static final Duration CLOSING_PATIENCE = Duration.ofSeconds(20);

  private final Context context;
  private final Listings listings;
  private final Namespace namespace;
  private final Attributes attributes;
  private final Xattrs xattrs;
  private final Locks locks;
  private final Contents contents;
  private final Quotas quotas;
  private final Trees trees;
  private final Cleanup cleanup;
  private final Jobs jobs;
  private final Changes changes;
  private final Census census;
  private final AtomicBoolean ended = new AtomicBoolean();

  private Metadata(Context context) {
    this.context = context;
    var creation = new Creation(context);
    var removal = new Removal(context, creation);
    var chunks = new Chunks(context);
    listings = new Listings(context);
    var lookups = new Lookups(context, listings);
    census = new Census(context, listings);
    var pruning = new Pruning(context, removal);
    namespace =
        new Namespace(
            context, creation, removal, new Renaming(context, creation, removal, census), lookups);
    locks = new Locks(context);
    attributes = new Attributes(context, chunks, locks);
    xattrs = new Xattrs(context);
    contents = new Contents(context, chunks, removal, locks);
    quotas = new Quotas(context, census);
    trees =
        new Trees(
            context, namespace, pruning, new Cloning(context, creation, pruning), census, lookups);
    cleanup = new Cleanup(context, removal, pruning);
    jobs = new Jobs(context, cleanup, removal, census);
    changes = new Changes(context);
  }

  /** The setting as it is stored. ENOENT if the database holds no volume. */
  public static Setting loadSetting(Engine engine) throws FsException {
    String json = engine.get(new Key.SettingJson());
    if (json == null) {
      throw new FsException(
          Errno.ENOENT,
          engine.address()
              + (engine.isEmpty()
                  ? " is not formatted; run 'jfs format' first"
                  : " holds other data and no volume"));
    }
    return Setting.parse(json);
  }

  /**
   * Starts or resumes a session. The engine stays the caller's to close. With no remover, deleted
   * data is left to other clients.
   */
  public static Metadata open(
      Engine engine, Setting setting, MetaOptions options, @Nullable SliceRemover remover)
      throws FsException {
    var metadata = new Metadata(Context.open(engine, setting, options, remover));
    try {
      metadata.start(options);
    } catch (FsException | RuntimeException e) {
      try {
        if (options.session() == 0) {
          metadata.close();
        }
      } catch (FsException closing) {
        e.addSuppressed(closing);
      }
      metadata.detach();
      throw e;
    }
    return metadata;
  }

  private void start(MetaOptions options) throws FsException {
    if (options.watchChanges()) {
      context.engine().watch(changes);
    }
    context.accounts().refresh();
    if (options.backgroundJobs()) {
      Metrics.gauge(
          "meta_following_changes",
          "1 while the engine reports other clients' changes",
          () -> followsChanges() ? 1 : 0);
      Metrics.gauge(
          "used_space",
          "Bytes charged to the volume",
          () -> (double) context.accounts().volume().used().space());
      Metrics.gauge(
          "used_inodes",
          "Inodes in the volume",
          () -> (double) context.accounts().volume().used().inodes());
    }
    if (!options.readOnly() && options.session() != 0) {
      locks.inherit();
      context
          .engine()
          .members(new Group.SustainedBy(options.session()))
          .keySet()
          .forEach(key -> context.open().markSustained(key.inode(), true));
    }
    // A new volume's root has no stats, and is never cheaper to count than now.
    if (!options.readOnly()
        && context.setting().dirStats()
        && context.accounts().volume().used().inodes() == 0
        && context.engine().get(new Key.DirStat(Inodes.ROOT)) == null) {
      census.recount(Inodes.ROOT);
    }
    if (!options.subdir().isEmpty()) {
      Node top =
          options.readOnly()
              ? trees.resolve(Caller.ROOT, options.subdir())
              : trees.mkdirs(Caller.ROOT, options.subdir(), 0777);
      Removal.requireKind(top.attr(), true);
      context.root().moveTo(top.inode());
    }
    jobs.start();
  }

  public Namespace namespace() {
    return namespace;
  }

  public Listings listings() {
    return listings;
  }

  public Attributes attributes() {
    return attributes;
  }

  public Access access() {
    return context.access();
  }

  public Xattrs xattrs() {
    return xattrs;
  }

  public Contents contents() {
    return contents;
  }

  public Locks locks() {
    return locks;
  }

  public Quotas quotas() {
    return quotas;
  }

  public Trees trees() {
    return trees;
  }

  public Cleanup cleanup() {
    return cleanup;
  }

  public Jobs jobs() {
    return jobs;
  }

  public Session session() {
    return context.session();
  }

  public MetaOptions options() {
    return context.options();
  }

  /** The stored number of this client's root. */
  public long rootInode() {
    return context.root().in(Inodes.ROOT);
  }

  /** Whether the engine now reports other clients' changes, so that cached answers do not age. */
  public boolean followsChanges() {
    return context.cache().isTrusted();
  }

  /** Sets who hears of other clients' changes, where the engine reports them. */
  public void listen(ChangeListener listener) {
    changes.listen(listener);
  }

  /** Stops, and leaves the session with its locks and open files to a successor. */
  public void detach() {
    ended.set(true);
    jobs.stop();
    changes.close();
    context.reclaimer().close();
  }

  /** Ends the session. */
  @Override
  public void close() throws FsException {
    if (ended.getAndSet(true)) {
      return;
    }
    try {
      jobs.stop();
      if (!context.options().readOnly() && context.session().refreshSetting()) {
        jobs.settle();
        cleanup.endSession(session().id());
        context.engine().keepReceipts(session().id(), Duration.ZERO);
      }
    } finally {
      detach();
    }
  }
}
