package io.jfscsi.core.meta.redis;

import io.jfscsi.core.Bytes;
import java.io.ByteArrayOutputStream;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A place in Redis that holds one value: a whole key, or a field or member of one. */
record Cell(Kind kind, String key, Bytes field) {
  enum Kind {
    STRING,
    LIST,
    HASH,
    SET,
    SORTED_SET
  }

  Command read() {
    return switch (kind) {
      case STRING -> Command.of("GET", key);
      case LIST -> Command.of("LRANGE", key, "0", "-1");
      case HASH -> Command.of("HGET", key, field);
      case SET -> Command.of("SISMEMBER", key, field);
      case SORTED_SET -> Command.of("ZSCORE", key, field);
    };
  }

  /** The value in a reply to {@link #read}; that of a list is its elements joined. */
  Reply value(Reply reply) {
    if (kind == Kind.LIST) {
      List<Reply> elements = reply.list();
      if (elements.size() == 1) {
        return elements.getFirst();
      }
      var joined = new ByteArrayOutputStream();
      for (Reply element : elements) {
        joined.writeBytes(element.bytes());
      }
      return joined.size() == 0 ? Reply.ABSENT : new Reply(joined.toByteArray());
    }
    return kind == Kind.SET && reply.number() == 0 ? Reply.ABSENT : reply;
  }

  /** Reads every member of the key. */
  Command readAll() {
    return switch (kind) {
      case SET -> Command.of("SMEMBERS", key);
      case SORTED_SET -> Command.of("ZRANGE", key, 0, -1, "WITHSCORES");
      default -> Command.of("HGETALL", key);
    };
  }

  Command scan(Object cursor, int limit) {
    return Command.of(
        kind == Kind.SET ? "SSCAN" : kind == Kind.HASH ? "HSCAN" : "ZSCAN",
        key,
        cursor,
        "COUNT",
        limit);
  }

  /** The fields and values in a reply to {@link #readAll}, or in the page of a {@link #scan}. */
  Map<Bytes, Reply> members(Reply reply) {
    var members = new LinkedHashMap<Bytes, Reply>();
    for (Iterator<Reply> items = reply.list().iterator(); items.hasNext(); ) {
      members.put(
          Bytes.wrap(items.next().bytes()), kind == Kind.SET ? new Reply(1L) : items.next());
    }
    return members;
  }
}
