package io.jfscsi.csi.controller;

import static org.assertj.core.api.Assertions.assertThat;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.MetaOptions;
import io.jfscsi.core.meta.Metadata;
import io.jfscsi.core.meta.connect.Engines;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.EngineOptions;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.csi.common.settings.VolumePath;
import io.jfscsi.csi.controller.volumes.Volumes;
import io.jfscsi.csi.v1.CreateVolumeRequest;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A replica dies after each of its commits in turn, and the other one repeats the call. */
class LostLeaderTest {
  private final Tenant tenant = new Tenant();
  private final StoredFiles files = tenant.files;
  private long inodesAtStart;

  private interface Call {
    void run(Metadata meta, Engine engine) throws FsException;
  }

  @BeforeEach
  void source() {
    tenant.createAt("a", "a");
    files.write("a/one", "a/dir/two");
    tenant.create(cloneRequest());
    tenant.delete("b");
    inodesAtStart = inodes();
  }

  @Test
  void whileCloning() throws FsException {
    var source = new Volumes.Source(tenant.handle("a"), VolumePath.parse("a"));
    var order =
        new Volumes.Order(
            tenant.handle("b"), VolumePath.parse("b"), Tenant.GIB, Map.of("subPath", "b"));
    atEveryCommit(
        () -> {},
        (meta, engine) -> volumes(meta, engine).createFrom(source, order),
        () -> {
          tenant.create(cloneRequest());
          assertThat(files.tree()).containsExactly("a/dir/two", "a/one", "b/dir/two", "b/one");
          assertThat(files.quota("b")).isEqualTo(Tenant.GIB);
          tenant.delete("b");
        });
  }

  @Test
  void whileDeleting() throws FsException {
    atEveryCommit(
        () -> tenant.create(cloneRequest()),
        (meta, engine) ->
            volumes(meta, engine)
                .deletion()
                .delete(tenant.handle("b"), VolumePath.parse("b"), _ -> List.of()),
        () -> tenant.delete("b"));
  }

  @Test
  void whileProvisioning() throws FsException {
    var order =
        new Volumes.Order(
            tenant.handle("b"), VolumePath.parse("b"), Tenant.GIB, Map.of("subPath", "b"));
    atEveryCommit(
        () -> {},
        (meta, engine) -> volumes(meta, engine).create(order),
        () -> {
          tenant.createAt("b", "b");
          assertThat(files.quota("b")).isEqualTo(Tenant.GIB);
          tenant.delete("b");
        });
  }

  @Test
  void whileProvisioningOrCloningForAClaimThatIsThenDeleted() throws FsException {
    var source = new Volumes.Source(tenant.handle("a"), VolumePath.parse("a"));
    var order =
        new Volumes.Order(
            tenant.handle("b"), VolumePath.parse("b"), Tenant.GIB, Map.of("subPath", "b"));
    Runnable discard =
        () ->
            files.with(volume -> {
              volumes(volume.meta(), volume.engine())
                  .deletion()
                  .discard(order.handle(), _ -> List.of());
              return order;
            });
    atEveryCommit(() -> {}, (meta, engine) -> volumes(meta, engine).create(order), discard);
    atEveryCommit(
        () -> {}, (meta, engine) -> volumes(meta, engine).createFrom(source, order), discard);
  }

  private void atEveryCommit(Runnable before, Call call, Runnable takeOver) throws FsException {
    int commits = 0;
    for (boolean finished = false; !finished; commits++) {
      before.run();
      finished = runUntil(commits, call);
      takeOver.run();
      assertThat(files.tree())
          .as("after %d commits", commits)
          .containsExactly("a/dir/two", "a/one");
      assertThat(inodes()).as("inodes after %d commits", commits).isEqualTo(inodesAtStart);
    }
    assertThat(commits).isGreaterThan(3);
    assertThat(files.read("a/one")).isEqualTo("a/one");
  }

  private boolean runUntil(int commits, Call call) throws FsException {
    var left = new AtomicInteger(Integer.MAX_VALUE);
    try (Engine real = Engines.open(tenant.url, EngineOptions.DEFAULTS)) {
      var mortal =
          (Engine)
              Proxy.newProxyInstance(
                  getClass().getClassLoader(),
                  new Class<?>[] {Engine.class},
                  (_, method, arguments) -> {
                    if (method.getName().equals("commit") && left.getAndDecrement() <= 0) {
                      throw new FsException(Errno.EIO, "the replica is dead");
                    }
                    try {
                      return method.invoke(real, arguments);
                    } catch (InvocationTargetException e) {
                      throw e.getCause();
                    }
                  });
      Metadata meta =
          Metadata.open(mortal, Metadata.loadSetting(real), MetaOptions.forTool(false), null);
      left.set(commits);
      try {
        call.run(meta, mortal);
        return true;
      } catch (FsException e) {
        assertThat(e).hasMessageContaining("the replica is dead");
        return false;
      } finally {
        meta.detach();
      }
    }
  }

  private static Volumes volumes(Metadata meta, Engine engine) {
    return new Volumes(meta, engine, new ReentrantLock());
  }

  private long inodes() {
    return files.with(volume -> {
      var all = new HashSet<>();
      volume.engine().forEachPage(new Group.AllInodes(), rows -> all.addAll(rows.keySet()));
      return all.size();
    });
  }

  private CreateVolumeRequest.Builder cloneRequest() {
    var request = tenant.request("b").putParameters("pathPattern", "b");
    request.getVolumeContentSourceBuilder().getVolumeBuilder().setVolumeId(tenant.handle("a"));
    return request;
  }
}
