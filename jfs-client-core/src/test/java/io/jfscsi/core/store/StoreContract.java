package io.jfscsi.core.store;

import static io.jfscsi.core.testing.Samples.assertFails;
import static io.jfscsi.core.testing.Samples.offHeap;
import static io.jfscsi.core.testing.Samples.random;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.testing.Samples;
import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What every kind of storage does. */
abstract class StoreContract {
  private final List<ObjectStore> opened = new ArrayList<>();
  ObjectStore store;

  /** A volume in a new bucket whose name ends in the suffix. */
  abstract Setting newVolume(String suffix) throws IOException;

  ObjectStore open(Setting setting) throws FsException {
    return open(setting, Samples.storeOptions());
  }

  ObjectStore open(Setting setting, StoreOptions options) throws FsException {
    opened.add(ObjectStores.open(setting, options));
    return opened.getLast();
  }

  @BeforeEach
  void createBucket() throws Exception {
    store = open(newVolume(""));
    store.createBucket();
  }

  @AfterEach
  void closeStores() {
    opened.forEach(ObjectStore::close);
  }

  private static List<String> keys(ObjectStore store, String prefix, int pageSize)
      throws FsException {
    List<String> keys = new ArrayList<>();
    for (String cursor = ""; cursor != null; ) {
      ObjectPage page = store.list(prefix, cursor, pageSize);
      assertThat(page.objects())
          .hasSizeLessThanOrEqualTo(pageSize)
          .allSatisfy(object -> keys.add(object.key()));
      cursor = page.next();
    }
    return keys;
  }

  @Test
  void returnsWhatWasPut() throws Exception {
    for (int size : new int[] {0, 1, 8193, 1 << 20}) {
      byte[] data = random(size, size);
      store.put("a/b", offHeap(data), 0);
      MemorySegment into = Arena.ofAuto().allocate(size + 10);
      assertThat(store.get("a/b", into, _ -> {})).isEqualTo(size);
      assertThat(into.asSlice(0, size).toArray(JAVA_BYTE))
          .isEqualTo(data)
          .isEqualTo(store.get("a/b"));
    }
  }

  @Test
  void readsRangesAndRefusesThosePastTheEnd() throws Exception {
    byte[] data = random(1, 100_000);
    store.put("key", data);
    MemorySegment into = Arena.ofAuto().allocate(30_000);
    store.getRange("key", 70_000, into);
    assertThat(into.toArray(JAVA_BYTE)).isEqualTo(Arrays.copyOfRange(data, 70_000, 100_000));
    assertFails(Errno.EIO, "key", () -> store.getRange("key", 70_001, into));
    assertFails(Errno.EIO, "key", () -> store.get("key", into, _ -> {}));
  }

  @Test
  void tellsThatAnObjectIsMissing() throws Exception {
    assertThat(store.head("none")).isNull();
    assertFails(Errno.ENOENT, "none", () -> store.get("none", Arena.ofAuto().allocate(1), _ -> {}));
    assertFails(Errno.ENOENT, "none", () -> store.getRange("none", 0, Arena.ofAuto().allocate(1)));
    store.delete("none");
  }

  @Test
  void listsCopiesAndDeletesKeysOfAnySpelling() throws Exception {
    List<String> odd =
        List.of("d/a b", "d/a+b", "d/100%", "d/<&>", "d/x?y=z#", "d/sub/deep", "d/sub.file");
    for (String key : odd) {
      store.put(key, key.getBytes(UTF_8));
    }
    store.copy("d/a+b", "e/copy", 0);
    assertThat(keys(store, "d/", 2)).containsExactlyInAnyOrderElementsOf(odd);
    assertThat(keys(store, "d/a", 9)).containsExactlyInAnyOrder("d/a b", "d/a+b");
    store.deleteAll(Stream.concat(odd.stream(), Stream.of("d/none")).toList());
    assertThat(keys(store, "", 9)).containsExactly("e/copy");
    assertThat(store.get("e/copy")).asString(UTF_8).isEqualTo("d/a+b");
  }

  @Test
  void streamsAnObjectOfSeveralPartsOrStoresNothing() throws Exception {
    byte[] data = random(2, 9 << 20);
    store.upload("whole", out -> out.write(data));
    try (InputStream in = store.download("whole")) {
      assertThat(Arrays.mismatch(in.readAllBytes(), data)).isEqualTo(-1);
    }
    assertFails(
        Errno.ENOSPC,
        "writer",
        () ->
            store.upload(
                "broken",
                out -> {
                  out.write(data);
                  throw new FsException(Errno.ENOSPC, "the writer failed");
                }));
    assertThat(keys(store, "", 9)).containsExactly("whole");
  }

  @Test
  void putsEachObjectInTheShardOfItsHash() throws Exception {
    Setting setting = newVolume("-%d").with(json -> json.addProperty("Shards", 3));
    ObjectStore sharded = open(setting);
    sharded.createBucket();
    List<String> all = IntStream.range(0, 9).mapToObj(n -> "k" + n).toList();
    for (String key : all) {
      sharded.put(key, new byte[1]);
    }
    assertThat(keys(sharded, "", 2)).containsExactlyInAnyOrderElementsOf(all);
    ObjectStore second =
        open(
            setting.with(json -> {
              json.remove("Shards");
              json.addProperty("Bucket", setting.text("Bucket").replace("%d", "1"));
            }));
    assertThat(keys(second, "", 9))
        .isNotEmpty()
        .containsExactlyElementsOf(
            all.stream()
                .filter(key -> Integer.remainderUnsigned(VolumeStore.fnv1a("demo/" + key), 3) == 1)
                .toList());
    assertThat(VolumeStore.fnv1a("foobar")).isEqualTo(0xbf9cf968);
  }
}
