package io.jfscsi.core.maintenance;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonParseException;
import com.google.gson.stream.JsonToken;
import com.google.gson.stream.MalformedJsonException;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.meta.Ids;
import io.jfscsi.core.meta.engine.Counter;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.FileType;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.Limits;
import io.jfscsi.core.meta.record.QuotaId;
import io.jfscsi.core.meta.record.Time;
import io.jfscsi.core.meta.record.Usage;
import io.jfscsi.core.threads.Background;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.charset.CharacterCodingException;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.LongConsumer;

/**
 * Fills an empty database from a JSON dump. Link counts, references, statistics and usage are
 * counted from the tree, whatever the dump says of them.
 */
public final class Load {
  /**
   * @param usage of all inodes but the root and the trash itself
   */
  public record Result(Setting setting, Usage usage) {}

  private final DumpInput input;
  private final LoadTarget target;
  private final LoadTree tree;
  private final Map<QuotaId.Kind, Map<Long, Limits>> quotas = new EnumMap<>(QuotaId.Kind.class);
  private final Set<String> members = new HashSet<>();
  private Map<String, Long> counters = Map.of();
  private Setting setting = Setting.empty();

  private Load(Engine engine, DumpInput input, LoadTarget target, LongConsumer progress) {
    this.input = input;
    this.target = target;
    tree =
        new LoadTree(
            engine,
            input,
            target,
            directory -> quotasOf(QuotaId.Kind.DIRECTORY).containsKey(directory),
            progress);
  }

  /**
   * Reads a plain or compressed dump. A bad one is EINVAL, with its position, and leaves the
   * database empty.
   */
  public static Result run(Engine engine, InputStream dump, LongConsumer progress)
      throws FsException {
    try (var committer = new Background(LoadTarget.LANES);
        var text = new InputStreamReader(DumpCodec.decompress(dump), UTF_8.newDecoder())) {
      var target = new LoadTarget(engine, committer);
      try {
        var load = new Load(engine, new DumpInput(text), target, progress);
        load.read();
        return load.finish();
      } catch (FsException | RuntimeException e) {
        target.abandon(e);
        throw e;
      }
    } catch (IOException e) {
      throw new FsException(Errno.EINVAL, "the dump is refused at its start: " + reason(e), e);
    }
  }

  private void read() throws FsException {
    try {
      input.object(this::readMember);
      DumpInput.require(input.json.peek() == JsonToken.END_DOCUMENT, "more follows its end");
      for (String needed : List.of("Setting", "Counters", "FSTree")) {
        DumpInput.require(members.contains(needed), "it has no '" + needed + "'");
      }
    } catch (IOException
        | JsonParseException
        | IllegalArgumentException
        | IllegalStateException
        | UnsupportedOperationException e) {
      String hint =
          members.isEmpty() && !(e instanceof EOFException)
              ? " (a binary dump must be made again without --binary; an encrypted backup needs --encrypt-rsa-key)"
              : "";
      throw new FsException(
          Errno.EINVAL,
          "the dump is refused at " + input.position() + tree.place() + ": " + reason(e) + hint,
          e);
    }
  }

  private static String reason(Throwable failure) {
    return switch (failure) {
      case JsonParseException e when e.getCause() != null -> reason(e.getCause());
      case EOFException _ -> "it ends too early";
      case CharacterCodingException _ -> "the text after this is not UTF-8";
      case MalformedJsonException _ -> "it is not valid JSON";
      // Gson appends the position, the whole path and a link.
      default ->
          Objects.requireNonNullElse(failure.getMessage(), failure.toString())
              .replaceFirst("(?s) at line \\d+ column .*", "");
    };
  }

  private void readMember(String name) throws IOException, FsException {
    DumpInput.require(members.add(name), "'" + name + "' appears twice");
    switch (name) {
      case "Setting" -> setting = input.setting();
      case "Counters" -> counters = input.numbers();
      case "Quotas" -> quotas.put(QuotaId.Kind.DIRECTORY, input.quotas());
      case "UserQuotas" -> quotas.put(QuotaId.Kind.USER, input.quotas());
      case "GroupQuotas" -> quotas.put(QuotaId.Kind.GROUP, input.quotas());
      case "FSTree" -> tree.read(Inodes.ROOT);
      case "Trash" -> {
        if (!input.skipNull()) {
          tree.read(Inodes.TRASH);
        }
      }
      // Also deleted and sustained files: a dump lacks their chunks, so only gc can free their
      // objects.
      default -> input.json.skipValue();
    }
  }

  private Map<Long, Limits> quotasOf(QuotaId.Kind kind) {
    return quotas.getOrDefault(kind, Map.of());
  }

  private Result finish() throws FsException {
    tree.finish();
    LoadTally tally = tree.tally();
    if (setting.trashDays() > 0 && !tree.has(Inodes.TRASH)) {
      target.put(
          new Key.Inode(Inodes.TRASH), Attr.of(FileType.DIRECTORY, 0555, Inodes.ROOT, Time.now()));
    }
    for (Map.Entry<Long, Limits> quota : quotasOf(QuotaId.Kind.DIRECTORY).entrySet()) {
      long directory = tree.loadedAs(quota.getKey());
      // The root of a subdirectory's dump keeps its own quota, not that of the volume's root.
      boolean displaced = quota.getKey() == Inodes.ROOT && !tree.isWhole();
      if (tree.has(directory) && !displaced) {
        putQuota(QuotaId.directory(directory), quota.getValue(), tree.usageBelow(directory));
      }
    }
    for (QuotaId.Kind kind : List.of(QuotaId.Kind.USER, QuotaId.Kind.GROUP)) {
      Map<Long, Usage> used = tally.byOwner(kind);
      var ids = new TreeSet<>(quotasOf(kind).keySet());
      if (setting.userGroupQuota()) {
        ids.addAll(used.keySet());
      }
      for (long id : ids) {
        putQuota(
            new QuotaId(kind, id),
            quotasOf(kind).getOrDefault(id, Limits.NEVER_SET),
            used.getOrDefault(id, Usage.NONE));
      }
    }
    putCount(Counter.USED_SPACE, tally.total().space());
    putCount(Counter.USED_INODES, tally.total().inodes());
    putCount(Counter.SESSION, dumped("nextSession"));
    putCount(Counter.TRASH, Math.max(dumped("nextTrash"), tally.lastTrash()));
    // Clients went on after the dump, and their caches still hold blocks under the ids that they
    // took.
    putCount(Counter.INODE, Ids.inodeBeyond(Math.max(dumped("nextInodes"), tally.lastInode())));
    putCount(Counter.SLICE, Ids.sliceBeyond(Math.max(dumped("nextChunk"), tally.lastSlice())));
    target.finish(setting);
    return new Result(setting, tally.total());
  }

  private long dumped(String counter) {
    return Math.clamp(counters.getOrDefault(counter, 0L), 0, Inodes.RESERVED / 2);
  }

  private void putCount(Counter counter, long value) throws FsException {
    target.put(new Key.Count(counter), value);
  }

  private void putQuota(QuotaId id, Limits limits, Usage used) throws FsException {
    target.put(new Key.QuotaLimits(id), limits);
    target.put(new Key.QuotaUsage(id), new Usage(0, used.space(), used.inodes()));
  }
}
