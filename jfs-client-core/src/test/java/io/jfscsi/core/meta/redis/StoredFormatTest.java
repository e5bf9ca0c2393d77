package io.jfscsi.core.meta.redis;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.AttrChange;
import io.jfscsi.core.meta.MetadataFixture;
import io.jfscsi.core.meta.NewNode;
import io.jfscsi.core.meta.record.FileType;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.Limits;
import io.jfscsi.core.meta.record.LockMode;
import io.jfscsi.core.meta.record.QuotaId;
import io.jfscsi.core.meta.record.RangeLock;
import io.jfscsi.core.meta.record.Slice;
import io.jfscsi.core.meta.record.Time;
import io.jfscsi.core.testing.RedisServer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.io.TempDir;
import redis.clients.jedis.Jedis;

/** The keys that a volume leaves in Redis, which JuiceFS must find as its own. */
class StoredFormatTest extends MetadataFixture {
  private static final Bytes ACCESS_ACL = name("system.posix_acl_access");
  private static final Bytes ACL =
      Bytes.wrap(
          HexFormat.of()
              .parseHex(
                  "0200000001000600ffffffff02000700e803000004000400ffffffff10000700ffffffff20000000ffffffff"));

  @Override
  protected String url() {
    return RedisServer.shared().newUrl();
  }

  /** Inode 2 is a limited directory, 3 a file in it with two names, 4 a symlink and 5 a clone. */
  @BeforeEach
  void populate() throws FsException {
    long directory = directory(TOP, "d");
    meta.quotas().set(QuotaId.directory(directory), new Limits(1 << 30, -1));
    long file = create(ALICE, directory, "f", NewNode.file(0644, 0)).inode();
    write(file, Slice.CHUNK_BYTES, 5000);
    meta.xattrs().set(ROOT, file, name("user.a"), name("b"), 0);
    meta.xattrs().set(ROOT, file, ACCESS_ACL, ACL, 0);
    link(file, TOP, "hard");
    create(ROOT, directory, "soft", NewNode.symlink(name("f")));
    meta.trees().copy(ROOT, file, TOP, name("clone"), true, 0, _ -> {});
  }

  /** Every value as text with one character for each byte, by its key and any field. */
  private static Map<String, String> contents(String url) {
    var all = new TreeMap<String, String>();
    Function<byte[], String> text = bytes -> new String(bytes, ISO_8859_1);
    try (Jedis redis = RedisServer.shared().connect(url)) {
      for (String key : redis.keys("*")) {
        byte[] raw = key.getBytes(UTF_8);
        switch (redis.type(key)) {
          case "string" -> all.put(key, text.apply(redis.get(raw)));
          case "list" ->
              all.put(
                  key,
                  redis.lrange(raw, 0, -1).stream().map(text).collect(Collectors.joining("\n")));
          case "hash" ->
              redis
                  .hgetAll(raw)
                  .forEach(
                      (field, value) -> all.put(key + " " + text.apply(field), text.apply(value)));
          case "set" ->
              redis.smembers(key).forEach(member -> all.put(key + " " + member, "member"));
          default ->
              redis.zrange(key, 0, -1).forEach(member -> all.put(key + " " + member, "scored"));
        }
      }
    }
    return all;
  }

  @Test
  void keysFieldsAndNumbersAreSpeltAsJuiceFsSpellsThem() throws FsException {
    meta.locks().flock(ROOT, 3, 0xAB, LockMode.READ, false);
    meta.locks().setRange(ROOT, 3, -1, new RangeLock(LockMode.WRITE, 1, 2, 3), false);
    meta.namespace().createUnnamed(ROOT, TOP, NewNode.file(0600, 0));
    Map<String, String> stored = contents(url);

    """
    nextinode=1024
    nextchunk=4096
    nextsession=2
    aclMaxId=1
    totalInodes=5
    usedSpace=134246400
    s4=f
    x3 user.a=b
    p3 1=1
    p3 2=1
    sliceRef k1_5000=1
    lockf3 1_00000000000000AB=R
    locked1 lockf3=member
    locked1 lockp3=member
    session1 6=member
    allSessions 1=scored
    dirDataLength 2=67113864
    dirUsedSpace 2=67121152
    dirUsedInodes 2=2
    dirQuotaUsedSpace 2=67121152
    dirQuotaUsedInodes 2=2
    userQuotaUsedInodes 1000=2
    groupQuotaUsedSpace 100=134234112
    """
        .lines()
        .map(line -> line.split("=", 2))
        .forEach(row -> assertThat(stored).containsEntry(row[0], row[1]));
    assertThat(stored)
        .containsKeys(
            "i1",
            "d1 d",
            "d2 f",
            "c3_1",
            "c5_1",
            "acl 1",
            "dirQuota 2",
            "userQuota 1000",
            "lockp3 1_FFFFFFFFFFFFFFFF",
            "sessionInfos 1",
            "txnLog",
            "txnLastLog");
    try (Jedis redis = RedisServer.shared().connect(url)) {
      assertThat(redis.keys("*"))
          .filteredOn(key -> redis.ttl(key) > 0)
          .containsExactlyInAnyOrder("ack1", "ack2");
    }
  }

  private static String juicefs(String... arguments) throws IOException, InterruptedException {
    var command = new ArrayList<>(List.of(System.getenv("JUICEFS_BIN"), "--no-agent"));
    Collections.addAll(command, arguments);
    Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as(output).isZero();
    return output;
  }

  /** Loading encodes every record anew, and counts links, references and usage from the tree. */
  @Test
  @EnabledIfEnvironmentVariable(named = "JUICEFS_BIN", matches = ".+")
  void juiceFsRebuildsTheSameBytesFromItsDump(@TempDir Path folder) throws Exception {
    configure(json -> {
      json.addProperty("TrashDays", 1);
      json.addProperty("Bucket", folder + "/");
    });
    set(file(TOP, "trashed"), new AttrChange().tier(1).mtime(new Time(-5, 6)));
    unlink(TOP, "trashed");
    create(BOB, 2, "device", new NewNode(FileType.CHARACTER_DEVICE, 0600, 0, 259, Bytes.EMPTY));
    String dump = folder.resolve("dump.json").toString();
    String rebuilt = RedisServer.shared().newUrl();

    juicefs("dump", url, dump);
    juicefs("load", rebuilt, dump);

    Map<String, String> ours = contents(url);
    Map<String, String> theirs = contents(rebuilt);
    for (Map<String, String> side : List.of(ours, theirs)) {
      side.keySet()
          .removeIf(key ->
              !key.matches("(?s)[idcsxp]\\d.*|(acl|sliceRef|dir\\w+) .*|usedSpace|totalInodes"));
    }
    for (Map<String, String> side : List.of(ours, theirs)) {
      // Only a load counts the trash's own root; a running client of either kind does not.
      side.keySet().removeIf(key -> key.matches("dir\\w+ " + Inodes.TRASH));
      side.replaceAll((_, value) -> HexFormat.of().formatHex(value.getBytes(ISO_8859_1)));
    }
    theirs.forEach((key, value) -> assertThat(ours.get(key)).as(key).isEqualTo(value));
    ours.forEach((key, value) -> assertThat(theirs.get(key)).as(key).isEqualTo(value));
    assertThat(ours).hasSizeGreaterThan(30);
    assertThat(juicefs("status", url)).contains("1.4.1+jfs-csi");
  }
}
