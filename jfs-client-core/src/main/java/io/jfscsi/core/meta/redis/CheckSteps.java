package io.jfscsi.core.meta.redis;

import io.jfscsi.core.meta.engine.Check;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.record.AttrField;
import io.jfscsi.core.meta.record.Codecs;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;

/** Turns checks into steps of the commit script: one for each cell of a check's query. */
record CheckSteps(Layout layout, Steps steps) {
  void add(Check check) {
    switch (check) {
      case Check.Equal<?> equal -> addEqual(equal);
      case Check.Matches matches -> addMasked(matches, Codecs.encode(matches.attr()));
      case Check.Empty empty -> steps.add("empty", key(empty));
      case Check.StartsWith starts ->
          steps.add("prefix", key(starts), Codecs.encodeSlices(starts.prefix()));
    }
  }

  /** Expects the very bytes that a conflict returned, which spell the wanted value another way. */
  void addAsStored(Check check, Iterator<Reply> stored) {
    for (Cell cell : layout.cells(check.query())) {
      Reply reply = stored.next();
      switch (check) {
        case Check.Matches matches -> addMasked(matches, reply.bytes());
        case Check.Equal<?> equal when equal.query() instanceof Key<?> ->
            addCell(cell, cell.value(reply));
        case Check.Equal<?> _ ->
            steps.add("hash", cell.key(), reply.list().stream().map(Reply::bytes).toArray());
        default -> add(check);
      }
    }
  }

  private String key(Check check) {
    return layout.cells(check.query()).getFirst().key();
  }

  private <V> void addEqual(Check.Equal<V> check) {
    V value = check.value();
    if (check.query() instanceof Key<V> key) {
      Place<V> place = layout.place(key);
      Iterator<?> encoded = (value == null ? List.of() : place.encoder().apply(value)).iterator();
      place
          .cells()
          .forEach(cell -> addCell(cell, value == null ? Reply.ABSENT : new Reply(encoded.next())));
    } else {
      var pairs = new ArrayList<Object>();
      if (value instanceof Map<?, ?> members) {
        members.forEach((member, content) -> addPair(pairs, (Key<?>) member, content));
      }
      steps.add("hash", key(check), pairs.toArray());
    }
  }

  @SuppressWarnings("unchecked") // A group maps each key to a value of that key's type.
  private <V> void addPair(List<Object> pairs, Key<V> member, Object content) {
    Place<V> place = layout.place(member);
    pairs.add(place.cells().getFirst().field());
    pairs.addAll(place.encoder().apply((V) content));
  }

  private void addCell(Cell cell, Reply expected) {
    byte[] value = expected.bytes();
    Object marked =
        expected.isAbsent()
            ? (cell.kind() == Cell.Kind.SET ? "=0" : "")
            : ByteBuffer.allocate(1 + value.length).put((byte) '=').put(value).array();
    switch (cell.kind()) {
      case LIST -> steps.add("list", cell.key(), value);
      case STRING -> steps.add("GET", cell.key(), marked);
      default -> steps.add(cell.read().name(), cell.key(), cell.field(), marked);
    }
  }

  private void addMasked(Check.Matches check, byte[] expected) {
    var operands = new ArrayList<Object>(List.of(expected));
    int end = -1;
    for (AttrField field : AttrField.values()) {
      if (check.fields().contains(field)) {
        // Neighbouring fields are compared as one range.
        if (field.offset() == end) {
          operands.removeLast();
        } else {
          operands.add(field.offset() + 1);
        }
        end = field.offset() + field.sizeBytes();
        operands.add(end);
      }
    }
    steps.add("masked", key(check), operands.toArray());
  }
}
