package io.jfscsi.core.volume;

import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.block.BlockStore;
import io.jfscsi.core.meta.Metadata;
import io.jfscsi.core.meta.connect.Engines;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.store.ObjectStore;
import io.jfscsi.core.store.ObjectStores;
import java.util.ArrayDeque;
import java.util.Deque;
import org.slf4j.LoggerFactory;

/**
 * One client's connection to a volume: its metadata and its objects.
 *
 * @param setting as it was at the start, with its secrets in plain text
 */
public record Volume(
    Setting setting, Engine engine, Metadata meta, ObjectStore store, BlockStore blocks)
    implements AutoCloseable {
  public static Volume open(String url, VolumeOptions options) throws FsException {
    return open(Engines.open(url, options.engine()), options);
  }

  /** Takes the engine over, and closes it on failure too. */
  public static Volume open(Engine engine, VolumeOptions options) throws FsException {
    Deque<Runnable> undo = new ArrayDeque<>();
    undo.push(engine::close);
    try {
      Setting stored = Metadata.loadSetting(engine);
      Compatibility.check(stored);
      Setting setting = Secrets.unseal(stored);
      ObjectStore store = ObjectStores.open(setting, options.store());
      undo.push(store::close);
      BlockStore blocks = BlockStore.open(setting, store, options.blocks());
      undo.push(blocks::close);
      blocks.joinGroup(engine);
      Metadata meta =
          Metadata.open(
              engine, stored, options.meta(), blocks.deleting() ? blocks::deleteSlices : null);
      meta.jobs().onSettingChange(changed -> follow(store, changed));
      undo.clear();
      return new Volume(setting, engine, meta, store, blocks);
    } finally {
      undo.forEach(Runnable::run);
    }
  }

  private static void follow(ObjectStore store, Setting changed) {
    try {
      store.follow(Secrets.unseal(changed));
    } catch (FsException e) {
      LoggerFactory.getLogger(Volume.class)
          .warn("The store keeps its earlier setting: {}", e.getMessage());
    }
  }

  /** Ends the session, unless {@link Metadata#detach} has left it to a successor. */
  @Override
  public void close() throws FsException {
    try (engine;
        store;
        blocks) {
      meta.close();
    }
  }
}
