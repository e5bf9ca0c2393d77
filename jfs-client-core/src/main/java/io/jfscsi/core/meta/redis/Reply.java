package io.jfscsi.core.meta.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.exceptions.JedisDataException;

/** One answer from Redis: nothing, bytes, a number, a list or an error. */
record Reply(@Nullable Object value) {
  static final Reply ABSENT = new Reply(null);

  boolean isAbsent() {
    return value == null;
  }

  /** The error's line, or "" if this is none. */
  String error() {
    return value instanceof JedisDataException error ? String.valueOf(error.getMessage()) : "";
  }

  byte[] bytes() {
    return value == null ? new byte[0] : Command.bytes(value);
  }

  String text() {
    return new String(bytes(), UTF_8);
  }

  /** 0 if absent. */
  long number() {
    if (value == null || value instanceof Long) {
      return value instanceof Long number ? number : 0;
    }
    return Long.parseLong(text());
  }

  /** A sorted set's score, which may come with a fraction or an exponent. */
  long score() {
    return (long) Double.parseDouble(text());
  }

  /** For two lists of strings, of which some may be absent. */
  boolean listsSameBytes(Reply other) {
    return value instanceof List<?> mine
        && other.value instanceof List<?> theirs
        && Arrays.deepEquals(mine.toArray(), theirs.toArray());
  }

  List<Reply> list() {
    if (!(value instanceof List<?> list) || list.isEmpty()) {
      return List.of();
    }
    var items = new ArrayList<Reply>(list.size());
    for (Object item : list) {
      items.add(new Reply(item));
    }
    return items;
  }
}
