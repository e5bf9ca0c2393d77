package io.jfscsi.core.meta;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.google.gson.JsonObject;
import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.meta.connect.Engines;
import io.jfscsi.core.meta.engine.Commit;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.EngineOptions;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Write;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.FileType;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.Node;
import io.jfscsi.core.meta.record.Overlay;
import io.jfscsi.core.meta.record.Slice;
import io.jfscsi.core.meta.record.StoredSlice;
import io.jfscsi.core.meta.record.Time;
import io.jfscsi.core.testing.MinioServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/**
 * A new volume with two clients for each test, and an {@link Audit} after it. The clients answer
 * nothing from their caches, but their transactions do guess from them.
 */
public abstract class MetadataFixture {
  protected static final long TOP = Inodes.ROOT;
  protected static final Caller ROOT = Caller.ROOT;
  protected static final Caller ALICE = Caller.of(1000, 100);
  protected static final Caller BOB = Caller.of(2000, 200);
  protected static final MetaOptions TOOL = MetaOptions.forTool(false);

  /** The slices whose blocks the clients have deleted. */
  protected final Set<StoredSlice> removed = ConcurrentHashMap.newKeySet();

  protected String url;
  protected Engine engine;
  protected Metadata meta;
  protected Metadata other;

  private final List<Engine> engines = new ArrayList<>();
  private final List<Metadata> clients = new ArrayList<>();

  /** The URL of a database that holds nothing. */
  protected abstract String url();

  @BeforeEach
  protected void format() throws FsException {
    url = url();
    engine = connect(url);
    engine.prepare();
    Setting setting =
        MinioServer.setting("file", "/nowhere/")
            .with(json -> {
              json.addProperty("MetaVersion", 1);
              Stream.of("DirStats", "UserGroupQuota", "EnableACL", "ChangeLog")
                  .forEach(flag -> json.addProperty(flag, true));
            });
    engine.commit(
        Commit.of(
            new Write.Put<>(new Key.SettingJson(), setting.toJson()),
            new Write.Put<>(
                new Key.Inode(TOP), Attr.of(FileType.DIRECTORY, 0777, TOP, Time.now()))));
    meta = client(engine, TOOL);
    other = client(engine, TOOL);
  }

  @AfterEach
  protected void audit() throws FsException {
    try {
      drain();
      new Audit(engine, removed).run();
    } finally {
      clients.forEach(Metadata::detach);
      engines.forEach(Engine::close);
    }
  }

  protected Engine connect(String address) throws FsException {
    engines.add(Engines.open(address, EngineOptions.DEFAULTS));
    return engines.getLast();
  }

  protected Metadata client(Engine through, MetaOptions options) throws FsException {
    clients.add(Metadata.open(through, Metadata.loadSetting(through), options, removed::addAll));
    return clients.getLast();
  }

  protected void configure(Consumer<JsonObject> change) throws FsException {
    engine.commit(
        Commit.of(
            new Write.Put<>(
                new Key.SettingJson(), Metadata.loadSetting(engine).with(change).toJson())));
    for (Metadata client : clients) {
      client.session().refreshSetting();
    }
  }

  protected void drain() {
    clients.forEach(client -> client.cleanup().drain(Duration.ofMinutes(1)));
  }

  protected static Bytes name(String text) {
    return Bytes.of(text);
  }

  protected static void refuses(Errno errno, ThrowingCallable call) {
    assertThatThrownBy(call)
        .isInstanceOfSatisfying(
            FsException.class, e -> assertThat(e.errno()).as(e.toString()).isEqualTo(errno));
  }

  protected Node create(Caller caller, long parent, String name, NewNode what) throws FsException {
    return meta.namespace().create(caller, parent, name(name), what);
  }

  protected long file(long parent, String name) throws FsException {
    return create(ROOT, parent, name, NewNode.file(0644, 0)).inode();
  }

  protected long directory(long parent, String name) throws FsException {
    return create(ROOT, parent, name, NewNode.directory(0777, 0)).inode();
  }

  protected void link(long inode, long parent, String name) throws FsException {
    meta.namespace().link(ROOT, inode, parent, name(name));
  }

  protected void unlink(long parent, String name) throws FsException {
    meta.namespace().unlink(ROOT, parent, name(name));
  }

  protected void rmdir(long parent, String name) throws FsException {
    meta.namespace().rmdir(ROOT, parent, name(name));
  }

  protected void rename(long from, String oldName, long to, String newName, int flags)
      throws FsException {
    meta.namespace().rename(ROOT, from, name(oldName), to, name(newName), flags);
  }

  protected Attr set(long inode, AttrChange change) throws FsException {
    return meta.attributes().set(ROOT, inode, change);
  }

  protected Attr attr(long inode) throws FsException {
    return other.attributes().fetch(inode);
  }

  /** The inode at a path as the other client sees it, or 0. */
  protected long at(String path) throws FsException {
    Node node = other.trees().find(ROOT, path);
    return node == null ? 0 : node.inode();
  }

  protected List<String> names(long directory) throws FsException {
    var names = new TreeSet<String>();
    for (Bytes cursor = Bytes.EMPTY; cursor != null; ) {
      Listings.Batch batch = other.listings().page(ROOT, directory, cursor, 100, true);
      batch.items().forEach(item -> names.add(item.name().toString()));
      cursor = batch.next();
    }
    return List.copyOf(names);
  }

  protected Slice write(long inode, long offset, int length) throws FsException {
    return write(meta, inode, offset, length);
  }

  protected static Slice write(Metadata client, long inode, long offset, int length)
      throws FsException {
    var slice =
        new Slice(Chunks.positionOf(offset), client.contents().newSliceId(), length, 0, length);
    client
        .contents()
        .commit(
            ROOT, inode, List.of(new Contents.Placed(Chunks.indexOf(offset), slice)), Time.now());
    return slice;
  }

  protected List<Slice> visible(long inode, int index) throws FsException {
    return Overlay.visible(other.contents().chunk(inode, index).slices());
  }

  protected <K extends Key<V>, V> Map<K, V> members(Group<K, V> group) throws FsException {
    return Audit.all(engine, group);
  }

  /** Runs the tasks at the same time, and fails if one does. */
  /** Two writers go on through the faults, and each of their commits is applied once. */
  protected void writeThrough(Metadata client, List<Runnable> faults) throws Exception {
    long file = file(TOP, "f");
    var written = new AtomicInteger();
    var done = new AtomicBoolean();
    Jobs.Job writer =
        () -> {
          while (!done.get()) {
            write(client, file, 0, 1);
            written.incrementAndGet();
          }
        };
    Jobs.Job disturber =
        () -> {
          try {
            for (Runnable fault : faults) {
              int before = written.get();
              await()
                  .pollInterval(Duration.ofMillis(1))
                  .atMost(Duration.ofMinutes(1))
                  .until(() -> written.get() > before);
              fault.run();
            }
          } finally {
            done.set(true);
          }
        };
    together(List.of(writer, writer, disturber));
    assertThat(other.contents().chunk(file, 0).slices())
        .hasSize(written.get())
        .doesNotHaveDuplicates();
  }

  protected static void together(List<Jobs.Job> tasks)
      throws InterruptedException, ExecutionException {
    try (ExecutorService threads = Executors.newCachedThreadPool()) {
      List<Callable<Boolean>> calls =
          tasks.stream()
              .<Callable<Boolean>>map(task ->
                  () -> {
                    task.run();
                    return true;
                  })
              .toList();
      for (Future<Boolean> result : threads.invokeAll(calls)) {
        result.get();
      }
    }
  }
}
