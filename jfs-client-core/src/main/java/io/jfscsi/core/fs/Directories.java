package io.jfscsi.core.fs;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.fs.read.Walks;
import io.jfscsi.core.fs.state.Crashes;
import io.jfscsi.core.fs.state.SharedState;
import io.jfscsi.core.meta.Caller;
import io.jfscsi.core.meta.Listings;
import io.jfscsi.core.meta.Metadata;
import io.jfscsi.core.meta.record.Entry;
import io.jfscsi.core.meta.record.FileType;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/**
 * Lists directories a page at a time. A handle's page lies in the shared state, so that offsets
 * keep their meaning across a crash however the directory has changed. An offset is the number of
 * entries that came before.
 */
public final class Directories {
  private static final int PAGE_BYTES = 2 << 20;
  private static final int KEPT_BYTES = 16 << 10;
  private static final int FIRST_PAGE_ENTRIES = 500;
  private static final int PAGE_ENTRIES = 2000;

  // A page: the offset of its first entry, their count, the next cursor, each entry's position,
  // then the entries.
  private static final int COUNT = 8;
  private static final int CURSOR_LENGTH = 12;
  private static final int CURSOR = 16;
  private static final int INDEX = 272;

  /** A name, with the offset that follows it. */
  public record Listed(Bytes name, Entry entry, long next) {}

  private final Metadata meta;
  private final Walks walks;
  private final NextPages nextPages;
  private final MemorySegment pages;
  private final BitSet used = new BitSet();

  Directories(Metadata meta, Walks walks, SharedState state, Handles handles) {
    this.meta = meta;
    this.walks = walks;
    nextPages = new NextPages(meta.listings());
    pages = state.area(SharedState.Area.LISTINGS);
    handles.all().stream()
        .filter(handle -> handle.page() >= 0)
        .forEach(handle -> used.set(handle.page()));
  }

  /**
   * Up to {@code limit} entries from an offset, without "." and "..", and none only at the end.
   * Offset 0 starts afresh.
   *
   * @param withAttributes whether to fetch each new page's attributes into the cache
   */
  public List<Listed> read(
      Caller caller, Handle handle, long offset, int limit, boolean withAttributes)
      throws FsException {
    synchronized (handle) {
      if (offset == 0 || handle.page() < 0 || offset < page(handle).getLong(0)) {
        load(caller, handle, 0, Bytes.EMPTY, withAttributes);
      }
      ByteBuffer page = page(handle);
      for (; offset >= page.getLong(0) + page.getInt(COUNT); page = page(handle)) {
        if (page.getInt(CURSOR_LENGTH) < 0) {
          return List.of();
        }
        load(
            caller,
            handle,
            page.getLong(0) + page.getInt(COUNT),
            bytes(page, CURSOR, page.getInt(CURSOR_LENGTH)),
            withAttributes);
      }
      var entries = new ArrayList<Listed>();
      for (int i = (int) (offset - page.getLong(0));
          i < page.getInt(COUNT) && entries.size() < limit;
          i++) {
        int at = page.getInt(INDEX + 4 * i);
        entries.add(
            new Listed(
                bytes(page, at + 11, page.getChar(at + 9)),
                new Entry(FileType.ofCode(page.get(at + 8)), page.getLong(at)),
                page.getLong(0) + i + 1));
      }
      return entries;
    }
  }

  private static Bytes bytes(ByteBuffer page, int at, int length) {
    byte[] bytes = new byte[length];
    page.get(at, bytes);
    return Bytes.wrap(bytes);
  }

  private MemorySegment memory(int page) {
    return pages.asSlice((long) page * PAGE_BYTES, PAGE_BYTES);
  }

  private ByteBuffer page(Handle handle) {
    return memory(handle.page()).asByteBuffer();
  }

  private void load(Caller caller, Handle handle, long offset, Bytes cursor, boolean withAttributes)
      throws FsException {
    Listings.Batch batch = nextPages.take(handle, cursor).orElse(null);
    if (batch == null) {
      batch =
          meta.listings()
              .page(
                  caller,
                  handle.inode(),
                  cursor,
                  offset == 0 ? FIRST_PAGE_ENTRIES : PAGE_ENTRIES,
                  withAttributes);
    }
    List<Listings.Item> items = batch.items();
    Bytes next = batch.next();
    if (next != null) {
      nextPages.start(
          handle,
          next,
          Math.clamp(offset + items.size(), FIRST_PAGE_ENTRIES, PAGE_ENTRIES),
          withAttributes);
    }
    if (INDEX + items.stream().mapToLong(item -> 15 + item.name().length()).sum() > PAGE_BYTES) {
      throw new FsException(
          Errno.EIO,
          "the engine returned "
              + items.size()
              + " names at once; lower Redis's hash-max-listpack-entries");
    }
    int fresh = take();
    ByteBuffer page = memory(fresh).asByteBuffer();
    page.putLong(offset)
        .putInt(items.size())
        .putInt(next == null ? -1 : next.length())
        .put(next == null ? new byte[0] : next.array());
    page.position(INDEX + 4 * items.size());
    for (int i = 0; i < items.size(); i++) {
      Listings.Item item = items.get(i);
      page.putInt(INDEX + 4 * i, page.position());
      page.putLong(item.entry().inode())
          .put((byte) item.entry().type().code())
          .putChar((char) item.name().length())
          .put(item.name().array());
    }
    int old = handle.page();
    handle.page(fresh);
    Crashes.at(Crashes.Step.PAGE_STORED);
    give(old);
    walks.listed(handle.inode(), cursor.length() == 0, items);
  }

  private synchronized int take() throws FsException {
    int page = used.nextClearBit(0);
    if (page == pages.byteSize() / PAGE_BYTES) {
      throw new FsException(Errno.ENFILE, "a mount lists at most " + page + " directories at once");
    }
    used.set(page);
    return page;
  }

  /** Frees a page, if it is one. The first few keep a little memory for the next listing. */
  void give(int page) {
    if (page >= 0) {
      if (page >= 64 || memory(page).asByteBuffer().getInt(COUNT) > KEPT_BYTES / 280) {
        SharedState.discard(memory(page).asSlice(page < 64 ? KEPT_BYTES : 0));
      }
      synchronized (this) {
        used.clear(page);
      }
    }
  }

  void close() {
    nextPages.close();
  }
}
