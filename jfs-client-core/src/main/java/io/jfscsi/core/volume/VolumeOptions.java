package io.jfscsi.core.volume;

import io.jfscsi.core.block.BlockOptions;
import io.jfscsi.core.meta.MetaOptions;
import io.jfscsi.core.meta.engine.EngineOptions;
import io.jfscsi.core.store.StoreOptions;
import java.time.Duration;
import java.util.Map;

/** How one client uses each layer of a volume. */
public record VolumeOptions(
    EngineOptions engine, MetaOptions meta, StoreOptions store, BlockOptions blocks) {
  /** For a program that serves files for a long time. */
  public static VolumeOptions defaults() {
    return new VolumeOptions(
        EngineOptions.DEFAULTS,
        MetaOptions.defaults(),
        StoreOptions.defaults(),
        BlockOptions.defaults());
  }

  /** For a command or a controller, which somebody waits for. */
  public static VolumeOptions forTool(boolean readOnly) {
    Duration patience = Duration.ofSeconds(30);
    return new VolumeOptions(
        EngineOptions.DEFAULTS.withRetryBudget(patience),
        MetaOptions.forTool(readOnly),
        StoreOptions.defaults().withPatience(Duration.ofMinutes(1), patience),
        BlockOptions.defaults());
  }

  public VolumeOptions with(EngineOptions other) {
    return new VolumeOptions(other, meta, store, blocks);
  }

  public VolumeOptions with(MetaOptions other) {
    return new VolumeOptions(engine, other, store, blocks);
  }

  public VolumeOptions with(StoreOptions other) {
    return new VolumeOptions(engine, meta, other, blocks);
  }

  public VolumeOptions with(BlockOptions other) {
    return new VolumeOptions(engine, meta, store, other);
  }

  /** Replaces the variables from which both the engine and the store take their secrets. */
  public VolumeOptions withEnvironment(Map<String, String> variables) {
    return with(engine.withEnvironment(variables)).with(store.withEnvironment(variables));
  }
}
