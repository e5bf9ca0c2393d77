package io.jfscsi.core.meta.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.AttrChange;
import io.jfscsi.core.meta.ChangeListener;
import io.jfscsi.core.meta.Metadata;
import io.jfscsi.core.meta.NewNode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.Jedis;

class TrackingTest extends RedisFixture {
  private final Set<Object> heard = ConcurrentHashMap.newKeySet();
  private Metadata watching;

  @BeforeEach
  void watch() throws FsException {
    watching = watchingClient();
    watching.listen(new Recorder(heard, Duration.ZERO));
  }

  private record Recorder(Set<Object> heard, Duration keepsMissingNames) implements ChangeListener {
    @Override
    public void inodeChanged(long inode) {
      heard.add(inode);
    }

    @Override
    public void entryChanged(long parent, Bytes name) {
      heard.add(name);
    }

    @Override
    public Duration keepsNames() {
      return Duration.ofHours(1);
    }
  }

  private long reads() {
    return stat("stats", "keyspace_(?:hits|misses):");
  }

  private long stat(String section, String pattern) {
    try (Jedis redis = server.connect()) {
      return Pattern.compile(pattern + "(\\d+)")
          .matcher(redis.info(section))
          .results()
          .mapToLong(match -> Long.parseLong(match.group(1)))
          .sum();
    }
  }

  @Test
  void anUnchangedTreeIsAnsweredWithoutTheServer() throws FsException {
    long file = file(directory(TOP, "d"), "f");
    Metadata reader = watchingClient();
    reader.trees().resolve(ROOT, "d/f");
    long reads = reads();
    long readAt = System.nanoTime();
    for (int i = 0; i < 100; i++) {
      assertThat(reader.trees().resolve(ROOT, "d/f").inode()).isEqualTo(file);
    }
    // Only a probe can make an answer younger than its read.
    eventually(() -> System.nanoTime() - readAt > reader.attributes().get(file).ageNanos());
    assertThat(reads()).isEqualTo(reads);
  }

  @Test
  void answersAgeFromTheMomentThatTheServerFallsSilent() throws FsException {
    proxy.stall();
    long stalledAt = System.nanoTime();
    await()
        .during(Duration.ofSeconds(1))
        .until(() -> System.nanoTime() - stalledAt <= watching.attributes().get(TOP).ageNanos());
    eventually(() -> !watching.followsChanges());
    proxy.resume();
    awaitFollowing(watching);
  }

  @Test
  void aRenameIsHeardAfterAnEarlierChangeToTheSameFile() throws FsException {
    long file = file(TOP, "f");
    watching.namespace().lookup(ROOT, TOP, name("f"));
    write(file, 0, 1);
    eventually(() -> heard.contains(file));
    await().pollDelay(Duration.ofMillis(100)).until(() -> !heard.contains(name("f")));
    rename(TOP, "f", TOP, "g", 0);
    eventually(() -> heard.contains(name("f")));
  }

  @Test
  void aListenerThatKeepsMissingNamesGetsThemFromTheCacheUntilTheyExist() throws FsException {
    watching.listen(new Recorder(heard, Duration.ofHours(1)));
    assertThat(watching.namespace().find(ROOT, TOP, name("f"))).isNull();
    long reads = reads();
    assertThat(watching.namespace().find(ROOT, TOP, name("f"))).isNull();
    assertThat(reads()).isEqualTo(reads);
    long file = file(TOP, "f");
    eventually(() -> heard.contains(name("f")));
    assertThat(watching.namespace().lookup(ROOT, TOP, name("f")).inode()).isEqualTo(file);
  }

  @Test
  void anEntryThatCameWithoutAWriteToItsDirectorysInodeIsHeard() throws FsException {
    assertThat(watching.namespace().find(ROOT, TOP, name("f"))).isNull();
    admin("HSET", "d1", "f", "");
    admin("HDEL", "d1", "f");
    eventually(() -> heard.contains(TOP));
  }

  @Test
  void changesToWhatAClientReadOrWroteReachItsCacheAndItsListener() throws FsException {
    long read = file(TOP, "read");
    watching.namespace().lookup(ROOT, TOP, name("read"));
    long written = watching.namespace().create(ROOT, TOP, name("written"), FILE).inode();
    write(watching, written, 0, 1);

    set(written, new AttrChange().mode(0600));
    rename(TOP, "read", TOP, "moved", 0);

    eventually(() -> heard.containsAll(List.of(read, written, name("read"))));
    assertThat(watching.attributes().get(written).attr().mode()).isEqualTo(0600);
    assertThat(watching.namespace().find(ROOT, TOP, name("read"))).isNull();
  }

  @Test
  void aTreeThatIsClonedAndRemovedDoesNotFillTheServersTable() throws FsException {
    long directory = directory(TOP, "d");
    for (int i = 0; i < 200; i++) {
      file(directory, "f" + i);
    }
    long before = stat("stats", "tracking_total_keys:");

    watching.trees().copy(ROOT, directory, TOP, name("copy"), true, 0, _ -> {});
    watching.trees().remove(ROOT, TOP, name("d"), false, _ -> {});

    assertThat(stat("stats", "tracking_total_keys:") - before).isLessThan(50);
  }

  @Test
  void aFileThatLostALinkWithATreeIsNotAnsweredFromAnUnwatchedRecord() throws FsException {
    long file = file(directory(TOP, "d"), "f");
    watching.namespace().link(ROOT, file, TOP, name("kept"));
    watching.trees().remove(ROOT, TOP, name("d"), true, _ -> {});

    set(file, new AttrChange().mode(0600));

    assertThat(watching.attributes().get(file).attr().mode()).isEqualTo(0600);
  }

  @Test
  void anInodeThatSurvivedARefusedRemovalIsStillFollowed() throws FsException {
    long directory = directory(TOP, "d");
    file(directory, "f");
    watching.namespace().lookup(ROOT, TOP, name("d"));
    file(directory, "g");
    eventually(() -> heard.contains(directory));
    refuses(Errno.ENOTEMPTY, () -> watching.namespace().rmdir(ROOT, TOP, name("d")));
    watching.attributes().get(directory);
    set(directory, new AttrChange().mode(0700));
    eventually(() -> watching.attributes().get(directory).attr().mode() == 0700);
  }

  @Test
  void theLossOfTheIdleCommandConnectionIsNoticed() throws FsException {
    admin("CLIENT", "KILL", "TYPE", "normal");
    eventually(() -> stat("commandstats", "tracking:calls=") > 1);
    awaitFollowing(watching);
    watching.attributes().fetch(TOP);
    set(TOP, new AttrChange().mode(0700));
    eventually(() -> watching.attributes().get(TOP).attr().mode() == 0700);
  }

  @Test
  void aFullServerStillTakesADeletion() throws FsException {
    file(TOP, "f");
    admin("CONFIG", "SET", "maxmemory", "1");
    watching.namespace().unlink(ROOT, TOP, name("f"));
    assertThat(names(TOP)).isEmpty();
  }

  @Test
  void aServerThatRefusesTrackingLeavesTheTimeouts() throws FsException {
    admin("ACL", "SETUSER", "plain", "on", ">word", "~*", "&*", "+@all", "-client|tracking");
    Metadata plain = client(connect(url.replace("//", "//plain:word@")), PATIENT);
    eventually(() -> stat("errorstats", "NOPERM:count=") > 0);
    plain.namespace().create(ROOT, TOP, name("f"), FILE);
    assertThat(plain.followsChanges()).isFalse();
  }

  @Test
  void theServerKeepsNothingForDeletedFilesAndTellsOnlyThoseWhoAsked() throws FsException {
    long mine = directory(TOP, "mine");
    var idle = new ArrayList<Metadata>();
    for (int i = 0; i < 200; i++) {
      idle.add(client(connect(url), PATIENT));
    }
    idle.forEach(RedisFixture::awaitFollowing);
    var told = new AtomicInteger();
    for (Metadata client : idle) {
      client.attributes().get(mine);
      client.listen(
          new ChangeListener() {
            @Override
            public void inodeChanged(long inode) {
              told.incrementAndGet();
            }

            @Override
            public void entryChanged(long parent, Bytes name) {}
          });
    }
    for (int i = 0; i < 100; i++) {
      watching.namespace().create(ROOT, mine, name("f" + i), FILE);
      watching.namespace().unlink(ROOT, mine, name("f" + i));
      watching.namespace().create(ROOT, mine, name("d" + i), NewNode.directory(0755, 0));
      watching.namespace().rmdir(ROOT, mine, name("d" + i));
    }
    eventually(() -> told.get() >= idle.size());
    assertThat(told).hasValue(idle.size());
    assertThat(stat("stats", "tracking_total_keys:")).isLessThan(5);
    assertThat(heard).doesNotContain(mine);
  }
}
