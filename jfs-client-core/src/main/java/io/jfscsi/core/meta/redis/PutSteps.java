package io.jfscsi.core.meta.redis;

import io.jfscsi.core.meta.record.Codecs;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Gathers a run of puts into few commands, because a script pays for each command that it calls.
 * Puts to different cells commute, and those to one cell keep their order.
 */
final class PutSteps {
  /** Lua can pass a command about 8,000 arguments. It is even, so that no pair is split. */
  private static final int MAX_ARGUMENTS = 1000;

  private final Steps steps;
  private final List<Object> strings = new ArrayList<>();
  private final Map<String, List<Object>> hashes = new LinkedHashMap<>();
  private final Map<String, byte[]> lists = new LinkedHashMap<>();

  PutSteps(Steps steps) {
    this.steps = steps;
  }

  void add(Cell cell, Object value) {
    switch (cell.kind()) {
      case STRING -> Collections.addAll(strings, cell.key(), value);
      case HASH ->
          Collections.addAll(
              hashes.computeIfAbsent(cell.key(), _ -> new ArrayList<>()), cell.field(), value);
      case LIST -> lists.put(cell.key(), (byte[]) value);
      case SET -> steps.add("SADD", cell.key(), cell.field());
      case SORTED_SET -> steps.add("ZADD", cell.key(), value, cell.field());
    }
  }

  /** Adds the steps for all that was gathered. Any other write must come after it. */
  void flush() {
    if (!strings.isEmpty()) {
      toManyKeys(strings.size() == 2 ? "SET" : "MSET", strings, 2);
      strings.clear();
    }
    hashes.forEach((key, pairs) -> inParts(pairs, part -> steps.add("HSET", key, part.toArray())));
    hashes.clear();
    if (!lists.isEmpty()) {
      toManyKeys("DEL", List.copyOf(lists.keySet()), 1);
      lists.forEach((key, records) -> push("RPUSH", key, records));
      lists.clear();
    }
  }

  /** Pushes encoded slices onto a list, at once. */
  void push(String command, String key, byte[] records) {
    var elements = new ArrayList<Object>(records.length / Codecs.SLICE_BYTES);
    for (int at = 0; at < records.length; at += Codecs.SLICE_BYTES) {
      elements.add(Arrays.copyOfRange(records, at, at + Codecs.SLICE_BYTES));
    }
    inParts(elements, part -> steps.add(command, key, part.toArray()));
  }

  private void toManyKeys(String command, List<Object> arguments, int perKey) {
    for (int at = 0; at < arguments.size(); at += perKey) {
      steps.index((String) arguments.get(at));
    }
    inParts(
        arguments,
        part ->
            steps.add(command, (String) part.getFirst(), part.subList(1, part.size()).toArray()));
  }

  private static void inParts(List<Object> arguments, Consumer<List<Object>> step) {
    for (int from = 0; from < arguments.size(); from += MAX_ARGUMENTS) {
      step.accept(arguments.subList(from, Math.min(arguments.size(), from + MAX_ARGUMENTS)));
    }
  }
}
