package io.jfscsi.core.meta.redis;

import io.jfscsi.core.meta.record.Codecs;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Gathers puts and deletions into few commands, because a script pays for each command that it
 * calls. Writes to different keys commute, and those to one key keep their order.
 */
final class PutSteps {
  /** Lua can pass a command about 8,000 arguments. It is even, so that no pair is split. */
  private static final int MAX_ARGUMENTS = 1000;

  private final Steps steps;
  private final List<Object> strings = new ArrayList<>();
  private final List<Object> deletedKeys = new ArrayList<>();
  private final Map<String, byte[]> lists = new LinkedHashMap<>();
  private final Map<String, List<Object>> hashes = new LinkedHashMap<>();

  /** The command that each key waits for. */
  private final Map<String, String> waiting = new HashMap<>();

  PutSteps(Steps steps) {
    this.steps = steps;
  }

  void add(Cell cell, Object value) {
    switch (cell.kind()) {
      case STRING -> {
        gather("SET", cell);
        strings.add(cell.key());
        strings.add(value);
      }
      case HASH -> Collections.addAll(gatherFields("HSET", cell), cell.field(), value);
      case LIST -> {
        gather("RPUSH", cell);
        lists.put(cell.key(), (byte[]) value);
      }
      case SET -> atOnce("SADD", cell, cell.field());
      case SORTED_SET -> atOnce("ZADD", cell, value, cell.field());
    }
  }

  void delete(Cell cell) {
    switch (cell.kind()) {
      case STRING, LIST -> deleteKey(cell);
      case HASH -> gatherFields("HDEL", cell).add(cell.field());
      case SET -> atOnce("SREM", cell, cell.field());
      case SORTED_SET -> atOnce("ZREM", cell, cell.field());
    }
  }

  void deleteKey(Cell cell) {
    gather("DEL", cell);
    deletedKeys.add(cell.key());
  }

  private void atOnce(String command, Cell cell, Object... operands) {
    flushIfTouching(cell.key());
    steps.add(command, cell.key(), operands);
  }

  private List<Object> gatherFields(String command, Cell cell) {
    gather(command, cell);
    return hashes.computeIfAbsent(cell.key(), _ -> new ArrayList<>());
  }

  private void gather(String command, Cell cell) {
    String earlier = waiting.putIfAbsent(cell.key(), command);
    if (earlier != null && !earlier.equals(command)) {
      flush();
      waiting.put(cell.key(), command);
    }
  }

  /** Must precede any other write to the key. */
  void flushIfTouching(String key) {
    if (waiting.containsKey(key)) {
      flush();
    }
  }

  /** Adds the steps for all that was gathered. */
  void flush() {
    if (waiting.isEmpty()) {
      return;
    }

    toManyKeys("DEL", deletedKeys, 1);
    toManyKeys(strings.size() == 2 ? "SET" : "MSET", strings, 2);
    for (Map.Entry<String, List<Object>> hash : hashes.entrySet()) {
      inParts(Objects.requireNonNull(waiting.get(hash.getKey())), hash.getKey(), hash.getValue());
    }
    for (Map.Entry<String, byte[]> list : lists.entrySet()) {
      if (list.getValue().length == 0) {
        steps.add("DEL", list.getKey());
      }
      push("replace", list.getKey(), list.getValue());
    }
    deletedKeys.clear();
    strings.clear();
    hashes.clear();
    lists.clear();
    waiting.clear();
  }

  /** Pushes encoded slices onto a list, at once. */
  void push(String command, String key, byte[] records) {
    var elements = new ArrayList<Object>(records.length / Codecs.SLICE_BYTES);
    for (int at = 0; at < records.length; at += Codecs.SLICE_BYTES) {
      elements.add(Arrays.copyOfRange(records, at, at + Codecs.SLICE_BYTES));
    }
    inParts(command, key, elements);
  }

  private void toManyKeys(String command, List<Object> arguments, int perKey) {
    for (int at = 0; at < arguments.size(); at += perKey) {
      steps.index((String) arguments.get(at));
    }
    for (int from = 0; from < arguments.size(); from += MAX_ARGUMENTS) {
      steps.add(command, (String) arguments.get(from), part(arguments, from + 1, from));
    }
  }

  private void inParts(String command, String key, List<Object> arguments) {
    for (int from = 0; from < arguments.size(); from += MAX_ARGUMENTS) {
      boolean goesOn = from > 0 && command.equals("replace");
      steps.add(goesOn ? "RPUSH" : command, key, part(arguments, from, from));
    }
  }

  /** From an argument to the end of the part that begins at {@code start}. */
  private static Object[] part(List<Object> arguments, int from, int start) {
    return arguments.subList(from, Math.min(arguments.size(), start + MAX_ARGUMENTS)).toArray();
  }
}
