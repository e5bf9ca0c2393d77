package io.jfscsi.core.maintenance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.jfscsi.core.Bytes;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.meta.Caller;
import io.jfscsi.core.meta.Metadata;
import io.jfscsi.core.meta.engine.Counter;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Write;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.FileType;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.QuotaId;
import io.jfscsi.core.meta.record.Time;
import io.jfscsi.core.threads.Background;
import io.jfscsi.core.volume.Secrets;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class DumpLoadTest {
  private static final Dump.Options WITH_SECRETS = new Dump.Options(Inodes.ROOT, true, false, 4);
  @TempDir Path directory;

  private String load(Database database, byte[] dump) throws FsException {
    String url = database.newUrl(directory);
    try (Engine engine = Sample.open(url)) {
      Load.run(engine, new ByteArrayInputStream(dump), _ -> {});
    }
    return url;
  }

  @ParameterizedTest
  @EnumSource
  void everyRecordSurvivesAMoveFromRedisAndBack(Database database) throws Exception {
    try (Sample source = Sample.format(Database.REDIS, directory).filled();
        Sample moved = new Sample(load(database, source.dump(WITH_SECRETS)))) {
      assertThat(Snapshot.of(moved.engine)).isEqualTo(Snapshot.of(source.engine));
      assertThat(Snapshot.of(load(Database.REDIS, moved.dump(WITH_SECRETS))))
          .isEqualTo(Snapshot.of(source.engine));
      for (Counter total : List.of(Counter.USED_SPACE, Counter.USED_INODES, Counter.TRASH)) {
        assertThat(Scans.count(moved.engine, total)).isEqualTo(Scans.count(source.engine, total));
      }
      assertThat(moved.volume.setting())
          .isEqualTo(Secrets.unseal(Metadata.loadSetting(source.engine)));
      assertThat(moved.read("/docs/second")).isEqualTo("hello, there");
      assertThat(moved.fsck(Fsck.Options.DEFAULTS)).isEmpty();
    }
  }

  @ParameterizedTest
  @EnumSource
  void compressedDumpsLoadWholeOrNotAtAll(DumpCodec codec) throws Exception {
    try (Sample source = Sample.format(Database.REDIS, directory).filled();
        Engine empty = Sample.open(Database.REDIS.newUrl(directory))) {
      var packed = new ByteArrayOutputStream();
      try (OutputStream out = codec.compress(packed)) {
        out.write(source.dump(WITH_SECRETS));
      }
      byte[] dump = packed.toByteArray();
      var random = new Random(7);
      for (int length :
          IntStream.concat(
                  IntStream.of(0, 1, 3, dump.length - 2), random.ints(25, 0, dump.length - 1))
              .toArray()) {
        assertThatThrownBy(
                () -> Load.run(empty, new ByteArrayInputStream(dump, 0, length), _ -> {}))
            .as("%d bytes", length)
            .isInstanceOf(FsException.class)
            .hasMessageMatching("the dump is refused at (line \\d+ column \\d+|its start).*");
        assertThat(empty.isEmpty()).isTrue();
      }
      Load.run(empty, new ByteArrayInputStream(dump), _ -> {});
      assertThat(Snapshot.of(empty)).isEqualTo(Snapshot.of(source.engine));
    }
  }

  @Test
  void aMalformedDumpIsRefusedWithItsLine() throws Exception {
    List<List<String>> faults =
        List.of(
            List.of("\"type\":\"fifo\"", "\"type\":\"pipe\"", "a known type"),
            List.of("\"mode\":384", "\"mode\":70000", "'mode' is 70000"),
            List.of("\"uid\":4294967294", "\"uid\":1.5", "'uid' is not a whole number"),
            List.of("\"empty\": {", "\"em/pty\": {", "not a valid name"),
            List.of("\"empty\": {", "\"..\": {", "not a valid name"),
            List.of("\"empty\": {", "empty: {", "not valid JSON"),
            List.of("\"len\":12", "\"len\":13", "beyond its size"),
            List.of(
                "\"inode\":9223372032828243968", "\"inode\":9223372032828244000", "round numbers"));
    try (Sample source = Sample.format(Database.REDIS, directory).filled();
        Engine empty = Sample.open(Database.REDIS.newUrl(directory))) {
      String dump = new String(source.dump(WITH_SECRETS), UTF_8);
      for (List<String> fault : faults) {
        int at = dump.indexOf(fault.get(0));
        long line = dump.substring(0, at).chars().filter(c -> c == '\n').count() + 1;
        byte[] broken = dump.replace(fault.get(0), fault.get(1)).getBytes(UTF_8);
        assertThatThrownBy(() -> Load.run(empty, new ByteArrayInputStream(broken), _ -> {}))
            .hasMessageContainingAll("at line " + line + " ", fault.get(2));
        assertThat(empty.isEmpty()).isTrue();
      }
      assertThatThrownBy(() ->
              load(Database.REDIS, dump.replace("\"empty\": {", "\"fifo\": {").getBytes(UTF_8)))
          .hasMessageContaining("'fifo' appears twice");
      assertThatThrownBy(() -> load(Database.REDIS, (dump + dump).getBytes(UTF_8)))
          .hasMessageContaining("refused at line");
      assertThatThrownBy(
              () -> load(Database.REDIS, dump.replace("\"FSTree\"", "\"Tree\"").getBytes(UTF_8)))
          .hasMessageContaining("no 'FSTree'");
      assertThatThrownBy(() ->
              load(Database.REDIS, dump.replace("\"sample\"", "\"../other\"").getBytes(UTF_8)))
          .hasMessageContaining("the setting's Name");
    }
  }

  @Test
  void aDumpThatAnEditorOrAJsonToolRewroteLoadsTheSame() throws Exception {
    try (Sample source = Sample.format(Database.REDIS, directory).filled()) {
      String dump = new String(source.dump(WITH_SECRETS), UTF_8);
      for (String variant :
          List.of(
              "\uFEFF" + dump.replace("\n", "\r\n"),
              sorted(JsonParser.parseString(dump)).toString(),
              dump.replace("[{\"id\":", "[{\"later\":[1],\"id\":"))) {
        assertThat(Snapshot.of(load(Database.REDIS, variant.getBytes(UTF_8))))
            .isEqualTo(Snapshot.of(source.engine));
      }
    }
  }

  private static JsonElement sorted(JsonElement json) {
    if (!(json instanceof JsonObject object)) {
      return json;
    }
    var result = new JsonObject();
    new TreeMap<>(object.asMap()).forEach((name, value) -> result.add(name, sorted(value)));
    return result;
  }

  @Test
  void anyBytesSurviveEscaping() {
    var random = new Random(1);
    byte[] alphabet = "%%41aF \"\\\n\0é\uFFFD😀".getBytes(UTF_8);
    for (int round = 0; round < 20_000; round++) {
      byte[] bytes = new byte[random.nextInt(9)];
      for (int i = 0; i < bytes.length; i++) {
        bytes[i] =
            random.nextInt(4) == 0
                ? (byte) random.nextInt()
                : alphabet[random.nextInt(alphabet.length)];
      }
      String inJson =
          new String(("\"" + DumpText.escape(Bytes.wrap(bytes)) + "\"").getBytes(UTF_8), UTF_8);
      assertThat(DumpText.unescape(JsonParser.parseString(inJson).getAsString()).array())
          .isEqualTo(bytes);
    }
  }

  @ParameterizedTest
  @EnumSource
  void wideAndDeepTreesSurviveAndALateFaultLeavesNothing(Database database) throws Exception {
    String attr = "{\"attr\":{\"inode\":%d,\"type\":\"%s\",\"mode\":493}";
    var text =
        new StringBuilder(
            "{\"Setting\":{\"Name\":\"big\",\"UUID\":\"u\",\"BlockSize\":64},\"Counters\":{},\"FSTree\":"
                + attr.formatted(1, "directory")
                + ",\"entries\":{");
    for (int i = 0; i < 2500; i++) {
      text.append("\"f")
          .append(i)
          .append("\":")
          .append(attr.formatted(10_000 + i, i % 20 == 0 ? "directory" : "regular"))
          .append("},");
    }
    for (int i = 0; i < 1500; i++) {
      text.append("\"d\":").append(attr.formatted(2 + i, "directory")).append(",\"entries\":{");
    }
    byte[] dump = text.repeat("}}", 1501).append("}").toString().getBytes(UTF_8);
    try (Engine engine = Sample.open(database.newUrl(directory))) {
      assertThatThrownBy(
              () -> Load.run(engine, new ByteArrayInputStream(dump, 0, dump.length - 1), _ -> {}))
          .hasMessageContaining("ends too early");
      assertThat(engine.isEmpty()).isTrue();
      assertThat(Load.run(engine, new ByteArrayInputStream(dump), _ -> {}).usage().inodes())
          .isEqualTo(4000);
      var again = new ByteArrayOutputStream();
      assertThat(new Dump(engine, WITH_SECRETS).writeTo(again, _ -> {})).isEqualTo(4001);
      assertThat(Snapshot.of(load(Database.REDIS, again.toByteArray())))
          .isEqualTo(Snapshot.of(engine));
    }
  }

  @ParameterizedTest
  @EnumSource
  void aLoadNeverTouchesAVolumeButClearsWhatAKilledLoadLeft(Database database) throws Exception {
    try (Sample source = Sample.format(database, directory).filled();
        Engine engine = Sample.open(database.newUrl(directory));
        var committer = new Background(1)) {
      byte[] dump = source.dump(WITH_SECRETS);
      Map<Object, Object> before = Snapshot.of(source.engine);
      assertThatThrownBy(() -> Load.run(source.engine, new ByteArrayInputStream(dump), _ -> {}))
          .hasMessageContaining("already holds volume sample");
      assertThat(Snapshot.of(source.engine)).isEqualTo(before);

      var stalled = new LoadTarget(engine, committer);
      stalled.put(new Key.Inode(999_999), Attr.of(FileType.FILE, 0, 1, Time.EPOCH));
      stalled.flush();
      assertThatThrownBy(() -> Metadata.loadSetting(engine)).isInstanceOf(FsException.class);
      Load.run(engine, new ByteArrayInputStream(dump), _ -> {});
      assertThatThrownBy(() -> stalled.finish(Setting.empty()))
          .hasMessageContaining("another load");
      stalled.abandon(new IOException());
      assertThat(Snapshot.of(engine)).isEqualTo(before);
    }
  }

  @Test
  void aSubdirectoryBecomesTheRootWithItsQuota() throws Exception {
    try (Sample source = Sample.format(Database.REDIS, directory).filled();
        Sample part =
            new Sample(
                load(
                    Database.REDIS,
                    source.dump(new Dump.Options(source.inode("/docs"), true, false, 2))))) {
      assertThat(part.read("/plain")).isEqualTo("hello, there");
      assertThat(part.meta.attributes().fetch(part.inode("/plain")).nlink()).isEqualTo(2);
      assertThat(part.meta.trees().find(Caller.ROOT, "/clone")).isNull();
      assertThat(part.meta.quotas().get(QuotaId.directory(Inodes.ROOT)))
          .isEqualTo(source.meta.quotas().get(QuotaId.directory(source.inode("/docs"))));
      assertThat(part.fsck(Fsck.Options.DEFAULTS)).isEmpty();
    }
  }

  @Test
  void anXattrNameThatIsNotTextSurvives() throws Exception {
    try (Sample source = Sample.format(Database.REDIS, directory)) {
      source.damage(
          new Write.Put<>(new Key.Xattr(source.file("/a", ""), Sample.ODD_NAME), Bytes.EMPTY));
      assertThat(Snapshot.of(load(Database.REDIS, source.dump(WITH_SECRETS))))
          .isEqualTo(Snapshot.of(source.engine));
    }
  }

  @Test
  void aDatabaseThatIsEmptiedUnderADumpFailsIt() throws Exception {
    try (Sample source = Sample.format(Database.REDIS, directory).filled()) {
      var docs = new Group.Entries(source.inode("/docs"));
      Engine flushed =
          Interception.of(
              source.engine,
              group -> {
                if (group.equals(docs)) {
                  source.engine.destroy();
                }
              });
      var out = new ByteArrayOutputStream();
      assertThatThrownBy(() -> new Dump(flushed, WITH_SECRETS).writeTo(out, _ -> {}))
          .hasMessageContaining("during the scan");
      assertThatThrownBy(() -> load(Database.REDIS, out.toByteArray()))
          .hasMessageContaining("refused");
    }
  }
}
