package io.jfscsi.core.meta.engine;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.FileType;
import io.jfscsi.core.meta.record.Slice;
import io.jfscsi.core.meta.record.Time;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** An empty engine for each test, and short ways to use it. */
abstract class EngineFixture {
  static final Time NOW = new Time(1_700_000_000, 123_456_789);
  static final Attr FILE = Attr.of(FileType.FILE, 0644, 1, NOW);
  static final Key.Inode INODE = new Key.Inode(7);
  static final Key.Chunk CHUNK = new Key.Chunk(7, 0);
  static final Key.Count SPACE = new Key.Count(Counter.USED_SPACE);
  static final Bytes ODD_NAME = Bytes.wrap(new byte[] {(byte) 0xFF, '\r', '\n', '\'', '%', ' '});

  Engine engine;

  abstract Engine open() throws FsException;

  @BeforeEach
  void start() throws FsException {
    engine = open();
    engine.prepare();
  }

  @AfterEach
  void stop() {
    engine.close();
  }

  static Slice slice(long id) {
    return new Slice(0, id, 100, 0, 100);
  }

  static <V> Write put(Key<V> key, V value) {
    return new Write.Put<>(key, value);
  }

  Outcome.Applied apply(Write... writes) throws FsException {
    return (Outcome.Applied) engine.commit(Commit.of(writes));
  }

  <K extends Key<V>, V> Map<K, V> whole(Group<K, V> group) throws FsException {
    return engine.read(List.of(group)).members(group);
  }

  <K extends Key<V>, V> Map<K, V> scanned(Group<K, V> group) throws FsException {
    var all = new LinkedHashMap<K, V>();
    engine.forEachPage(group, all::putAll);
    return all;
  }
}
