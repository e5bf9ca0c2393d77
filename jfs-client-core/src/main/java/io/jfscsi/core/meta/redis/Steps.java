package io.jfscsi.core.meta.redis;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The keys and arguments of one call of the commit script. */
final class Steps {
  private final Map<String, Integer> keys = new LinkedHashMap<>();
  private final List<Object> arguments = new ArrayList<>();
  private final ByteArrayOutputStream plan = new ByteArrayOutputStream(256);
  private int count;

  Steps(String receipts) {
    index(receipts);
  }

  /** Declares a key. */
  int index(String key) {
    Integer known = keys.putIfAbsent(key, keys.size() + 1);
    return known == null ? keys.size() : known;
  }

  /** Adds a step, and returns its number from 0. */
  int add(String operation, String key, Object... operands) {
    plan.writeBytes(
        ByteBuffer.allocate(operation.length() + 1 + 2 * Integer.BYTES)
            .put(operation.getBytes(US_ASCII))
            .put((byte) 0)
            .putInt(index(key))
            .putInt(operands.length)
            .array());
    Collections.addAll(arguments, operands);
    return count++;
  }

  Set<String> keys() {
    return keys.keySet();
  }

  int count() {
    return count;
  }

  Command call(String command, String script, List<Object> header) {
    var all = new ArrayList<Object>(3 + keys.size() + header.size() + arguments.size());
    all.add(script);
    all.add(keys.size());
    all.addAll(keys.keySet());
    all.addAll(header);
    all.add(plan.toByteArray());
    all.addAll(arguments);
    return new Command(command, all);
  }
}
