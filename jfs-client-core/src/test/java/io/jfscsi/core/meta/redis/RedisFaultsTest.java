package io.jfscsi.core.meta.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.Jobs;
import io.jfscsi.core.meta.MetaOptions;
import io.jfscsi.core.meta.Metadata;
import io.jfscsi.core.meta.Namespace;
import io.jfscsi.core.meta.NewNode;
import io.jfscsi.core.meta.connect.Engines;
import io.jfscsi.core.meta.engine.Commit;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.EngineOptions;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Page;
import io.jfscsi.core.meta.engine.Write;
import io.jfscsi.core.meta.record.Slice;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import redis.clients.jedis.Jedis;

class RedisFaultsTest extends RedisFixture {
  private void fill() {
    admin("CONFIG", "SET", "maxmemory", "1");
  }

  @Test
  void aCommitWhoseReplyIsLostAppliesOnce() throws FsException {
    Metadata client = proxied(TOOL);
    long file = client.namespace().create(ROOT, TOP, name("f"), FILE).inode();
    write(client, file, 0, 1);
    long copy = file(TOP, "copy");
    client.attributes().fetch(copy);
    client.contents().open(file);
    List<Jobs.Job> mutations =
        List.of(
            () -> client.contents().copyRange(ROOT, file, 0, copy, 0, 1),
            () -> write(client, file, 1, 1),
            () -> client.namespace().create(ROOT, TOP, name("d"), NewNode.directory(0755, 0)),
            () ->
                client
                    .namespace()
                    .rename(ROOT, TOP, name("f"), TOP, name("d2"), Namespace.NO_REPLACE),
            () -> client.namespace().rmdir(ROOT, TOP, name("d")));
    for (Jobs.Job mutation : mutations) {
      proxy.dropReplyTo("EVALSHA");
      mutation.run();
    }
    assertThat(proxy.droppedReplies()).isEqualTo(mutations.size());
    assertThat(other.contents().chunk(file, 0).slices()).hasSize(2);
    assertThat(names(TOP)).containsExactly("copy", "d2");
  }

  @Test
  void writersRideOutCutsAndARestart() throws Exception {
    var faults = new ArrayList<Runnable>(Collections.nCopies(9, proxy::cut));
    faults.add(
        5,
        () -> {
          server.stop();
          server.resume();
        });
    writeThrough(proxied(TOOL), faults);
  }

  @Test
  void aSilentServerEndsInEioAndTheClientThenGoesOn() throws FsException {
    try (Engine impatient =
        Engines.open(
            proxiedUrl() + "?read-timeout=1s",
            EngineOptions.DEFAULTS.withRetryBudget(Duration.ofMillis(1)))) {
      proxy.stall();
      refuses(Errno.EIO, () -> impatient.get(new Key.Inode(TOP)));
      proxy.resume();
      assertThat(impatient.get(new Key.Inode(TOP))).isEqualTo(attr(TOP));
    }
  }

  @Test
  void aRefusedLoginAfterALostReplyLeavesTheCommitsFateUnknown() throws FsException {
    admin("ACL", "SETUSER", "jfs", "on", ">old", "~*", "+@all");
    try (Engine locked =
        Engines.open(
            proxiedUrl().replace("//", "//jfs:old@"),
            EngineOptions.DEFAULTS.withRetryBudget(Duration.ofMillis(200)))) {
      admin("ACL", "SETUSER", "jfs", "resetpass", ">new");
      proxy.dropReplyTo("EVALSHA");
      refuses(
          Errno.EIO, () -> locked.commit(Commit.of(new Write.Put<>(new Key.Note("a", "b"), "c"))));
    }
  }

  @Test
  void aScanThatOutlivesItsServerMissesNothing() throws FsException {
    var group = new Group.Notes("many");
    engine.commit(
        Commit.of(
            IntStream.range(0, 1000)
                .mapToObj(i -> new Write.Put<>(new Key.Note("many", "n" + i), ""))
                .toArray(Write[]::new)));
    Page<Key.Note, String> page = engine.scan(group, Bytes.EMPTY, 500);
    var seen = new HashSet<>(page.rows().keySet());
    server.stop();
    server.resume();
    while (page.next() != null) {
      page = engine.scan(group, page.next(), 500);
      seen.addAll(page.rows().keySet());
    }
    assertThat(seen).hasSize(1000);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void aFullServerRefusesGrowthButLetsANewClientDelete(int trashDays) throws FsException {
    configure(json -> json.addProperty("TrashDays", trashDays));
    long file = file(TOP, "f");
    Slice slice = write(file, 0, 10);
    fill();
    refuses(Errno.ENOSPC, () -> file(TOP, "g"));
    refuses(Errno.ENOSPC, () -> write(file, 0, 1));

    Metadata late = proxied(MetaOptions.defaults());
    late.namespace().unlink(ROOT, TOP, name("f"));
    late.cleanup().trash(Instant.now().plus(Duration.ofDays(1)), _ -> {});
    late.close();

    assertThat(removed).containsExactly(slice.stored());
  }

  @Test
  void aClientStartsOnAFullServerWithNoFiles() throws FsException {
    directory(TOP, "d");
    rmdir(TOP, "d");
    fill();
    assertThat(proxied(TOOL).session().id()).isPositive();
  }

  @Test
  void evictionIsTurnedOffOrElseRefused() throws FsException {
    admin("CONFIG", "SET", "maxmemory-policy", "allkeys-lru");
    connect(url);
    try (Jedis redis = server.connect()) {
      assertThat(redis.info("memory")).contains("maxmemory_policy:noeviction");
    }
    admin("CONFIG", "SET", "maxmemory-policy", "allkeys-lru");
    admin("ACL", "SETUSER", "default", "-config");
    assertThatThrownBy(() -> connect(url)).hasMessageContaining("allkeys-lru");
  }

  @Test
  void anEmptiedDatabaseGetsNoFile() throws FsException {
    file(TOP, "before");
    admin("SWAPDB", "1", "2");
    refuses(Errno.ESTALE, () -> file(TOP, "after"));
    assertThat(engine.isEmpty()).isTrue();
    admin("SWAPDB", "1", "2");
  }
}
