package io.jfscsi.core.group;

import static io.jfscsi.core.testing.Samples.assertReads;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.block.BlockOptions;
import io.jfscsi.core.block.BlockStore;
import io.jfscsi.core.cache.Block;
import io.jfscsi.core.cache.CacheOptions;
import io.jfscsi.core.meta.connect.Engines;
import io.jfscsi.core.meta.engine.Commit;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.EngineOptions;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Write;
import io.jfscsi.core.store.ObjectStores;
import io.jfscsi.core.store.StoreOptions;
import io.jfscsi.core.testing.FaultProxy;
import io.jfscsi.core.testing.MinioServer;
import io.jfscsi.core.testing.RedisServer;
import io.jfscsi.core.testing.Samples;
import io.jfscsi.core.testing.WatchedStore;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Whole clients that find each other through a real Redis. */
class CacheGroupTest {
  private static final int BLOCK_BYTES = 512 << 10;
  private static final List<Block> DATA = Block.ofSlice(1, 48 * BLOCK_BYTES, BLOCK_BYTES);

  private final List<BlockStore> members = new ArrayList<>();
  private Duration heartbeat = Duration.ofHours(1);
  private Duration timeout = Duration.ofSeconds(30);
  @TempDir Path folder;
  private Setting setting;
  private WatchedStore watched;
  private Engine engine;

  @BeforeEach
  void storeData() throws Exception {
    engine = Engines.open(RedisServer.shared().newUrl(), EngineOptions.DEFAULTS);
    setting =
        MinioServer.setting("file", folder + "/bucket/")
            .with(json -> json.addProperty("BlockSize", BLOCK_BYTES >> 10));
    storeSetting();
    watched = new WatchedStore(ObjectStores.open(setting, StoreOptions.defaults()));
    for (Block block : DATA) {
      Path object = folder.resolve("bucket/demo/" + block.key(false));
      Files.createDirectories(object.getParent());
      Files.write(object, Samples.bytesOf(block));
    }
  }

  @AfterEach
  void leave() {
    members.forEach(BlockStore::close);
    engine.close();
  }

  private BlockStore join(String cache, boolean sharing) throws FsException {
    BlockStore blocks =
        BlockStore.open(
            setting,
            watched.store,
            BlockOptions.defaults()
                .withReadBuffer(4 * BLOCK_BYTES)
                .with(
                    sharing
                        ? Samples.cacheIn(folder.resolve(cache).toString(), 64 << 20)
                        : CacheOptions.off())
                .with(new GroupOptions("test", sharing, "127.0.0.1", 0, heartbeat, timeout)));
    blocks.joinGroup(engine);
    members.add(blocks);
    return blocks;
  }

  private void storeSetting() throws FsException {
    engine.commit(Commit.of(new Write.Put<>(new Key.SettingJson(), setting.toJson())));
  }

  private String topic() {
    return "cache-group/" + setting.uuid() + "/test";
  }

  private Map<Key.Note, String> notes() throws FsException {
    return engine.get(new Group.Notes(topic()));
  }

  private static void readAll(BlockStore blocks) throws FsException {
    for (int i = 0; i < DATA.size(); i++) {
      blocks.prefetch(DATA.get(Math.min(i + 2, DATA.size() - 1)));
      assertReads(blocks, DATA.get(i), 1000, 4096);
      assertReads(blocks, DATA.get(i));
    }
  }

  @Test
  void theStoreServesADataSetOnceForAllMembers() throws Exception {
    for (String cache : List.of("a", "b", "c", "d")) {
      join(cache, true);
    }
    Samples.inParallel(4, n -> readAll(members.get(n)));
    assertThat(watched.fetchedBytes.get())
        .isLessThanOrEqualTo(DATA.size() * 11L * BLOCK_BYTES / 10);
    watched.down = true;
    readAll(join("", false));
    assertThat(notes()).as("a member that does not share leaves no note").hasSize(4);
  }

  @Test
  void aNewMemberTakesItsShareFromTheOthers() throws Exception {
    BlockStore first = join("a", true);
    readAll(first);
    watched.down = true;
    BlockStore second = join("b", true);
    readAll(second);
    assertThat(DATA.stream().filter(second::isCached)).hasSizeBetween(1, DATA.size() - 1);
  }

  @Test
  void warmingFillsTheOwnersWhichKeepTheirSharesOverARestart() throws Exception {
    BlockStore first = join("a", true);
    BlockStore second = join("b", true);
    BlockStore guest = join("", false);
    for (Block block : DATA) {
      guest.warm(block);
    }
    assertThat(DATA).allMatch(block -> first.isCached(block) != second.isCached(block));
    first.close();
    second.close();
    assertThat(notes()).isEmpty();
    watched.down = true;
    join("b", true);
    join("a", true);
    readAll(join("", false));
  }

  @Test
  void anyMemberChecksAndEvictsForTheWholeGroup() throws Exception {
    BlockStore first = join("a", true);
    BlockStore second = join("b", true);
    assertThat(DATA).noneMatch(first::isWarm);
    for (Block block : DATA) {
      second.warm(block);
    }
    assertThat(DATA).allMatch(first::isWarm);

    DATA.forEach(first::cool);

    assertThat(DATA).noneMatch(first::isCached).noneMatch(second::isCached);
  }

  @Test
  void membersThatLeaveFreezeAndJoinCauseNoError() throws Exception {
    timeout = Duration.ofMillis(500);
    join("a", true);
    Map.Entry<Key.Note, String> note = notes().entrySet().iterator().next();
    Member target = Member.parse(note.getKey().name(), note.getValue());
    try (var proxy = new FaultProxy(target.port())) {
      engine.commit(
          Commit.of(
              new Write.Put<>(
                  note.getKey(),
                  new Member(
                          target.id(),
                          target.address(),
                          proxy.port(),
                          target.seat(),
                          target.weight(),
                          target.secret())
                      .note(0))));
      BlockStore leaver = join("b", true);
      BlockStore reader = join("c", true);
      for (Block block : DATA) {
        switch (block.index()) {
          case 8 -> proxy.stall();
          case 16 -> leaver.close();
          case 32 -> join("d", true);
          default -> {}
        }
        assertReads(reader, block);
      }
    }
  }

  @Test
  void removesTheNoteOfAMemberThatWasKilled() throws Exception {
    heartbeat = Duration.ofMillis(20);
    var dead = new Key.Note(topic(), "dead");
    try (var proxy = new FaultProxy(RedisServer.shared().port())) {
      proxy.refuse();
      engine.commit(
          Commit.of(
              new Write.Put<>(
                  dead,
                  new Member("dead", "127.0.0.1", proxy.port(), 1, 1L << 40, "0".repeat(64))
                      .note(0))));
      assertReads(join("a", true), DATA.getFirst());
      await().untilAsserted(() -> assertThat(notes()).hasSize(1).doesNotContainKey(dead));
    }
  }

  @Test
  void aMemberOfAnEarlierVolumeIsNotAsked() throws Exception {
    readAll(join("a", true));
    setting = setting.with(json -> json.addProperty("UUID", "another"));
    storeSetting();
    BlockStore guest = join("", false);
    assertThat(DATA).noneMatch(guest::isWarm);
  }

  @Test
  void announcesOnlyWhileTheDatabaseHoldsItsVolume() throws Exception {
    var roster =
        new Roster(
            engine,
            setting.uuid(),
            "test",
            "id",
            _ -> {
              throw new AssertionError("nobody else is there");
            });
    var self = new Member("id", "127.0.0.1", 1, 1, 1, "0".repeat(64));
    roster.announce(self);
    setting = setting.with(json -> json.addProperty("TrashDays", 9));
    storeSetting();
    roster.announce(self);
    engine.destroy();
    Samples.assertFails(Errno.ESTALE, "no longer holds", () -> roster.announce(self));
    assertThat(engine.isEmpty()).isTrue();
    setting = setting.with(json -> json.addProperty("UUID", "another"));
    storeSetting();
    Samples.assertFails(Errno.ESTALE, "no longer holds", () -> roster.announce(self));
  }

  @Test
  void saysWhereItCannotListen() {
    Samples.assertFails(
        Errno.EINVAL,
        "--group-ip",
        () -> {
          try (BlockStore blocks =
              BlockStore.open(
                  setting,
                  watched.store,
                  BlockOptions.defaults()
                      .with(new GroupOptions("test", true, "0.0.0.0", 0, heartbeat, timeout)))) {
            blocks.joinGroup(engine);
          }
        });
  }
}
