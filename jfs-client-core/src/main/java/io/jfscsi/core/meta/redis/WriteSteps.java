package io.jfscsi.core.meta.redis;

import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Outcome;
import io.jfscsi.core.meta.engine.Values;
import io.jfscsi.core.meta.engine.Write;
import io.jfscsi.core.meta.record.AttrField;
import io.jfscsi.core.meta.record.Codecs;
import io.jfscsi.core.meta.record.Limits;
import io.jfscsi.core.meta.record.QuotaId;
import io.jfscsi.core.meta.record.Slice;
import io.jfscsi.core.meta.record.StoredSlice;
import io.jfscsi.core.meta.record.Usage;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Turns writes into steps of the commit script, and the script's reply into their results. */
final class WriteSteps {

  private final Layout layout;
  private final Steps steps;
  private final PutSteps puts;
  private final Values results = new Values();
  private final Map<Key.Chunk, Integer> chunkLengths = new HashMap<>();
  private final List<Consumer<List<Reply>>> readers = new ArrayList<>();

  /** The place in the reply of a step is its number plus this. */
  private final int shift;

  WriteSteps(Layout layout, Steps steps) {
    this.layout = layout;
    this.steps = steps;
    puts = new PutSteps(steps);
    shift = 1 - steps.count();
  }

  void addAll(List<Write> writes) {
    for (Write write : writes) {
      // The other kinds have several steps, or touch several keys.
      if (!(write instanceof Write.Put
          || write instanceof Write.NewSlice
          || write instanceof Write.Delete
          || write instanceof Write.Clear
          || write instanceof Write.Add
          || write instanceof Write.Append)) {
        puts.flush();
      }
      add(write);
    }
    puts.flush();
  }

  private void add(Write write) {
    switch (write) {
      case Write.Put<?> put -> put(put);
      case Write.Delete(Key<?> key) -> delete(key);
      case Write.Clear(Group<?, ?> group) -> layout.cells(group).forEach(puts::deleteKey);
      case Write.Patch patch -> patch(patch);
      case Write.Add(Key<Long> key, long delta) -> {
        Place<Long> place = layout.place(key);
        Cell cell = place.cells().getFirst();
        puts.flushIfTouching(cell.key());
        report(
            key,
            place,
            cell.kind() == Cell.Kind.STRING
                ? steps.add("INCRBY", cell.key(), delta)
                : steps.add("HINCRBY", cell.key(), cell.field(), delta));
      }
      case Write.AddUsage(Key.DirStat key, Usage delta) -> addToStats(key, delta);
      case Write.AddUsage(Key<Usage> key, Usage delta) -> addUsage(key, delta);
      case Write.Append(Key.Chunk key, List<Slice> slices, boolean onlyIfPresent) -> {
        String list = cell(key).key();
        puts.flushIfTouching(list);
        puts.push(onlyIfPresent ? "RPUSHX" : "RPUSH", list, Codecs.encodeSlices(slices));
        int last = steps.count() - 1;
        if (!slices.isEmpty()) {
          readers.add(reply -> chunkLengths.put(key, (int) reply.get(last + shift).number()));
        }
      }
      case Write.ReplacePrefix(Key.Chunk key, int count, List<Slice> slices) -> {
        steps.add("LTRIM", cell(key).key(), count, -1);
        puts.push("LPUSH", cell(key).key(), Codecs.encodeSlices(slices.reversed()));
      }
      case Write.NewSlice(StoredSlice slice, int references) -> {
        if (references != 1) {
          put(new Write.Put<>(new Key.References(slice), (long) references));
        }
      }
      case Write.Log(String line) -> {
        steps.add("RPUSH", layout.key("txnLog"), line);
        steps.add("INCR", layout.key("txnLastLog"));
      }
      case Write.TrimLog(long version) ->
          steps.add("trim", layout.key("txnLog"), steps.index(layout.key("txnLastLog")), version);
    }
  }

  Outcome.Applied applied(List<Reply> reply) {
    readers.forEach(reader -> reader.accept(reply));
    return new Outcome.Applied(results, chunkLengths);
  }

  private Cell cell(Key<?> key) {
    return layout.cells(key).getFirst();
  }

  /**
   * The record's new value is the results of the steps from {@code first} on, one for each cell.
   */
  private <V> void report(Key<V> key, Place<V> place, int first) {
    readers.add(reply ->
        results.put(
            key, place.decode(reply.subList(first + shift, first + shift + place.cells().size()))));
  }

  private <V> void put(Write.Put<V> put) {
    Place<V> place = layout.place(put.key());
    Iterator<?> values = place.encoder().apply(put.value()).iterator();
    for (Cell cell : place.cells()) {
      puts.add(cell, values.next());
    }
  }

  private void delete(Key<?> key) {
    for (Cell cell : layout.cells(key)) {
      puts.delete(cell);
    }
    if (key instanceof Key.SessionExpiry(long session)) {
      delete(new Key.SessionInfo(session));
    }
    if (key instanceof Key.QuotaLimits(QuotaId quota)) {
      delete(new Key.QuotaUsage(quota));
    }
  }

  private void patch(Write.Patch patch) {
    byte[] attr = Codecs.encode(patch.attr());
    var operands = new ArrayList<Object>(List.of(AttrField.NLINK.offset(), patch.nlinkDelta()));
    int end = -1;
    int start = 0;
    for (AttrField field : AttrField.values()) {
      if (patch.fields().contains(field)) {
        // Neighbouring fields are written as one range.
        if (field.offset() == end) {
          operands.removeLast();
        } else {
          start = field.offset();
          operands.add(start);
        }
        end = field.offset() + field.sizeBytes();
        operands.add(Arrays.copyOfRange(attr, start, end));
      }
    }
    report(
        patch.key(),
        layout.place(patch.key()),
        steps.add("patch", cell(patch.key()).key(), operands.toArray()));
  }

  private void addToStats(Key.DirStat key, Usage delta) {
    Place<Usage> place = layout.place(key);
    var changes = new LinkedHashMap<Cell, Object>();
    Iterator<?> deltas = place.encoder().apply(delta).iterator();
    place.cells().forEach(cell -> changes.put(cell, deltas.next()));
    changes.values().removeIf(Long.valueOf(0)::equals);
    Cell first = place.cells().getFirst();
    int exists = steps.add("if", first.key(), first.field(), changes.size());
    changes.forEach((cell, change) -> steps.add("HINCRBY", cell.key(), cell.field(), change));
    readers.add(reply -> {
      if (reply.get(exists + shift).number() == 0) {
        results.put(key, null);
      }
    });
  }

  private void addUsage(Key<Usage> key, Usage delta) {
    Place<Usage> place = layout.place(key);
    if (key instanceof Key.QuotaUsage(QuotaId quota) && quota.kind() != QuotaId.Kind.DIRECTORY) {
      Cell limits = cell(new Key.QuotaLimits(quota));
      steps.add("HSETNX", limits.key(), limits.field(), Codecs.encode(Limits.NEVER_SET));
    } else {
      steps.add("if", cell(key).key(), cell(key).field(), place.cells().size());
    }
    report(key, place, steps.count());
    Iterator<?> deltas = place.encoder().apply(delta).iterator();
    place.cells().forEach(cell -> steps.add("HINCRBY", cell.key(), cell.field(), deltas.next()));
  }
}
