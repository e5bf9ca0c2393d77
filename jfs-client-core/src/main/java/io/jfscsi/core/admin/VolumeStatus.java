package io.jfscsi.core.admin;

import com.google.gson.JsonElement;
import com.google.gson.JsonParser;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.meta.MetaOptions;
import io.jfscsi.core.meta.Metadata;
import io.jfscsi.core.meta.Quotas;
import io.jfscsi.core.meta.engine.Counter;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Values;
import io.jfscsi.core.meta.record.Entry;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.StoredSlice;
import io.jfscsi.core.meta.record.Usage;
import io.jfscsi.core.volume.Compatibility;
import io.jfscsi.core.volume.Secrets;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.function.BiFunction;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** A volume's setting without its secrets, its sessions and its usage. */
public record VolumeStatus(JsonElement setting, List<SessionReport> sessions, Statistic statistic) {

  /** {@code waiting} is null unless it was asked for. */
  public record Statistic(
      long usedSpace,
      long availableSpace,
      long usedInodes,
      long availableInodes,
      @Nullable Waiting waiting) {}

  /** Data that is on its way out. */
  public record Waiting(
      Tally trashFiles, Tally deletedFiles, Tally trashSlices, Tally deadSlices) {}

  public record Tally(long count, long bytes) {}

  /** With {@code more} it also scans for data that waits for deletion. */
  public static VolumeStatus read(Engine engine, boolean more) throws FsException {
    Setting setting = Metadata.loadSetting(engine);
    Compatibility.checkLayout(setting);
    try (Metadata meta = Metadata.open(engine, setting, MetaOptions.forTool(true), null)) {
      Quotas.Space space = meta.quotas().space(Inodes.ROOT, true);
      Usage used = used(engine);
      return new VolumeStatus(
          JsonParser.parseString(Secrets.withoutSecrets(setting).toJson()),
          SessionReport.all(engine),
          new Statistic(
              used.space(),
              space.freeBytes(),
              used.inodes(),
              space.freeInodes(),
              more ? waiting(engine, meta) : null));
    }
  }

  static Usage used(Engine engine) throws FsException {
    var space = new Key.Count(Counter.USED_SPACE);
    var inodes = new Key.Count(Counter.USED_INODES);
    Values values = engine.read(List.of(space, inodes));
    return new Usage(0, Math.max(0, values.get(space, 0L)), Math.max(0, values.get(inodes, 0L)));
  }

  private static Waiting waiting(Engine engine, Metadata meta) throws FsException {
    Usage trash = Usage.NONE;
    for (Entry hour : engine.members(new Group.Entries(Inodes.TRASH)).values()) {
      trash = trash.plus(meta.trees().usageBelow(hour.inode()));
    }
    return new Waiting(
        new Tally(trash.inodes(), trash.length()),
        tally(engine, new Group.DeletedFiles(), (file, _) -> LongStream.of(file.length())),
        tally(
            engine,
            new Group.AllDelayedSlices(),
            (_, slices) -> slices.stream().mapToLong(StoredSlice::sizeBytes)),
        tally(
            engine,
            new Group.AllReferences(),
            (key, count) ->
                count > 0 ? LongStream.empty() : LongStream.of(key.slice().sizeBytes())));
  }

  private static <K extends Key<V>, V> Tally tally(
      Engine engine, Group<K, V> group, BiFunction<K, V, LongStream> sizes) throws FsException {
    var sum = new LongSummaryStatistics();
    engine.forEachPage(
        group, rows -> rows.forEach((key, value) -> sizes.apply(key, value).forEach(sum)));
    return new Tally(sum.getCount(), sum.getSum());
  }
}
