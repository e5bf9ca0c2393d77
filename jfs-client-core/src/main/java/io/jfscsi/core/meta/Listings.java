package io.jfscsi.core.meta;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Page;
import io.jfscsi.core.meta.engine.Values;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.Entry;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads directories a page at a time. */
public final class Listings {
  /** One name. Its attributes are null if they were not asked for, or are lost. */
  public record Item(Bytes name, Entry entry, @Nullable Attr attr) {}

  /**
   * Some of a directory's names, without "." and "..".
   *
   * @param next the cursor of the next page (at most 256 bytes, valid in any process), or null
   *     after the last
   */
  public record Batch(List<Item> items, @Nullable Bytes next) {}

  private final Context context;

  Listings(Context context) {
    this.context = context;
  }

  /**
   * About {@code limit} names from a cursor, which is {@link Bytes#EMPTY} at the start. A page may
   * be empty before the end. A name that exists throughout a listing is in it.
   */
  public Batch page(Caller caller, long directory, Bytes cursor, int limit, boolean withAttributes)
      throws FsException {
    long stored = context.root().in(directory);
    if (!caller.checked()) {
      Attr attr = context.recent(stored).attr();
      Removal.requireKind(attr, true);
      context.access().require(caller, attr, Access.READ);
    }
    Batch batch = read(stored, cursor, limit, withAttributes);
    batch
        .items()
        .forEach(item ->
            context.names().remember(item.entry().inode(), new Key.Edge(stored, item.name())));
    if (batch.items().isEmpty() && cursor.length() == 0) {
      context.records().inode(stored, 0);
    }
    return batch;
  }

  Batch read(long directory, Bytes cursor, int limit, boolean withAttributes) throws FsException {
    long askedAt = context.cache().now();
    Page<Key.Edge, Entry> page = context.engine().scan(new Group.Entries(directory), cursor, limit);
    var edges = new Values();
    page.rows().forEach(edges::put);
    context.cache().store(edges, askedAt);
    Values attrs =
        withAttributes
            ? context
                .records()
                .fetch(
                    page.rows().values().stream()
                        .map(entry -> new Key.Inode(entry.inode()))
                        .toList())
            : new Values();
    var items = new ArrayList<Item>(page.rows().size());
    page.rows()
        .forEach((edge, entry) ->
            items.add(new Item(edge.name(), entry, attrs.get(new Key.Inode(entry.inode())))));
    return new Batch(items, page.next());
  }

  interface Visitor {
    void visit(List<Item> items) throws FsException;
  }

  /** Every page of a directory, by its stored number. */
  void forEachPage(long directory, int limit, boolean withAttributes, Visitor visitor)
      throws FsException {
    for (Bytes cursor = Bytes.EMPTY; cursor != null; ) {
      Batch batch = read(directory, cursor, limit, withAttributes);
      visitor.visit(batch.items());
      cursor = batch.next();
    }
  }
}
