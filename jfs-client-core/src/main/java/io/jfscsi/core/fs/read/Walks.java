package io.jfscsi.core.fs.read;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.Caller;
import io.jfscsi.core.meta.Contents;
import io.jfscsi.core.meta.Listings;
import io.jfscsi.core.meta.Metadata;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.record.Entry;
import io.jfscsi.core.meta.record.FileType;
import io.jfscsi.core.meta.record.Overlay;
import io.jfscsi.core.threads.Pools;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Notices a reader that opens files in the order of a listing, or of their names, and fetches the
 * next ones, in the folders to come too. It only warms caches: {@code open} still asks the engine.
 * A walk earns its window by hits, so a wrong guess costs a few files.
 */
public final class Walks implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Walks.class);
  private static final int MAX_REMEMBERED =
      (int) Math.min(100_000, Runtime.getRuntime().maxMemory() / 4096);
  private static final int FIRST_WINDOW = 8;
  private static final int MAX_WINDOW = 96;
  private static final int MAX_SKIPPED = 4;
  private static final int MAX_WALKS = 8;
  private static final int PAGE = 1000;
  private static final int HEAD_BYTES = 1 << 20;

  private record Position(Folder folder, int index) {}

  /** One listing, as far as it has been read. */
  private static final class Folder {
    final long inode;
    final List<Listings.Item> listed = new ArrayList<>();
    List<Listings.Item> sorted = List.of();
    int placed;

    Folder(long inode) {
      this.inode = inode;
    }

    List<Listings.Item> children(boolean byName) {
      if (byName && sorted.size() != listed.size()) {
        sorted = listed.stream().sorted(Comparator.comparing(Listings.Item::name)).toList();
      }
      return byName ? sorted : listed;
    }

    int rank(int index, boolean byName) {
      return byName
          ? Collections.binarySearch(
              children(true), listed.get(index), Comparator.comparing(Listings.Item::name))
          : index;
    }
  }

  private static final class Walk {
    final boolean byName;
    final Deque<Position> path = new ArrayDeque<>();

    /** Fetched and not yet opened, in order. */
    final LinkedHashSet<Long> ahead = new LinkedHashSet<>();

    int window = FIRST_WINDOW;
    boolean running;

    Walk(boolean byName) {
      this.byName = byName;
    }
  }

  private final Metadata meta;
  private final PieceReader pieces;
  private final ExecutorService workers = Pools.onDemand("walk", MAX_WALKS);
  private final Map<Long, Folder> folders = new HashMap<>();
  private final Map<Long, Position> positions = new HashMap<>();
  private final Deque<Walk> walks = new ArrayDeque<>();
  private final Deque<Position> recent = new ArrayDeque<>();

  /** Folders with entries that have no position yet. Most listings are followed by no read. */
  private final Set<Folder> unplaced = new LinkedHashSet<>();

  private int remembered;

  public Walks(Metadata meta, PieceReader pieces) {
    this.meta = meta;
    this.pieces = pieces;
  }

  /** Hears of a page of a listing. */
  public synchronized void listed(long directory, boolean first, List<Listings.Item> items) {
    if (first && remembered + items.size() > MAX_REMEMBERED / 2) {
      folders.clear();
      positions.clear();
      unplaced.clear();
      remembered = 0;
    }
    Folder folder = first ? new Folder(directory) : folders.get(directory);
    if (folder != null && remembered + items.size() <= MAX_REMEMBERED) {
      folders.put(directory, folder);
      remembered += 1 + items.size();
      folder.listed.addAll(items);
      unplaced.add(folder);
    }
  }

  private void placeListed() {
    for (Folder folder : unplaced) {
      for (; folder.placed < folder.listed.size(); folder.placed++) {
        positions.put(
            folder.listed.get(folder.placed).entry().inode(), new Position(folder, folder.placed));
      }
    }
    unplaced.clear();
  }

  /** Hears of the first read through a handle. */
  public synchronized void reading(long inode) {
    for (Walk walk : walks) {
      if (walk.ahead.remove(inode)) {
        walk.window = Math.min(MAX_WINDOW, walk.window + 4);
        resume(walk);
        return;
      }
    }
    placeListed();
    Position here = positions.get(inode);
    if (here != null) {
      if (recent.stream().anyMatch(last -> follows(last, here, false))) {
        begin(here, false);
      } else if (recent.stream().anyMatch(last -> follows(last, here, true))) {
        begin(here, true);
      }
      recent.addFirst(here);
      if (recent.size() > 2) {
        recent.removeLast();
      }
    }
  }

  private static boolean follows(Position last, Position here, boolean byName) {
    int step =
        last.folder().equals(here.folder())
            ? here.folder().rank(here.index(), byName) - here.folder().rank(last.index(), byName)
            : 0;
    return step > 0 && step <= MAX_SKIPPED;
  }

  private void begin(Position here, boolean byName) {
    var walk = new Walk(byName);
    // The bound is for remembered listings that contradict each other after a rename.
    for (Position at = here;
        at != null && walk.path.size() < 64;
        at = positions.get(at.folder().inode)) {
      walk.path.addLast(new Position(at.folder(), at.folder().rank(at.index(), byName) + 1));
    }
    walks.addFirst(walk);
    if (walks.size() > MAX_WALKS) {
      walks.removeLast().path.clear();
    }
    resume(walk);
  }

  private void resume(Walk walk) {
    if (!walk.running && !walk.path.isEmpty() && walk.ahead.size() <= walk.window * 3 / 4) {
      walk.running = true;
      workers.execute(() -> run(walk));
    }
  }

  private void run(Walk walk) {
    try {
      for (int emptyFolders = 0; emptyFolders < MAX_WINDOW; ) {
        var files = new ArrayList<Key.Chunk>();
        long folder = advance(walk, files);
        fetch(files);
        if (folder == 0) {
          break;
        }
        emptyFolders = files.isEmpty() ? emptyFolders + 1 : 0;
        enter(
            walk,
            folder,
            meta.listings().page(Caller.ROOT, folder, Bytes.EMPTY, PAGE, false).items());
      }
    } catch (FsException e) {
      LOG.debug("stopped reading ahead: {}", e.getMessage());
    } finally {
      synchronized (this) {
        walk.running = false;
      }
    }
  }

  /** Takes files until the window is full. Returns a folder that must be listed to go on, or 0. */
  private synchronized long advance(Walk walk, List<Key.Chunk> files) {
    while (!walk.path.isEmpty() && walk.ahead.size() < walk.window) {
      Position at = walk.path.removeFirst();
      List<Listings.Item> children = at.folder().children(walk.byName);
      if (at.index() < children.size()) {
        walk.path.addFirst(new Position(at.folder(), at.index() + 1));
        Entry entry = children.get(at.index()).entry();
        if (entry.type() == FileType.DIRECTORY) {
          return entry.inode();
        }
        if (entry.type() == FileType.FILE && walk.ahead.add(entry.inode())) {
          files.add(new Key.Chunk(entry.inode(), 0));
        }
      }
    }
    return 0;
  }

  private synchronized void enter(Walk walk, long directory, List<Listings.Item> items) {
    var folder = new Folder(directory);
    folder.listed.addAll(items);
    if (walks.contains(walk)) {
      walk.path.addFirst(new Position(folder, 0));
    }
  }

  /** Only small files: a reader of large ones may want no more than their headers. */
  private void fetch(List<Key.Chunk> files) throws FsException {
    Map<Key.Chunk, Contents.ChunkView> views = meta.contents().chunks(files);
    for (Key.Chunk file : files) {
      Contents.ChunkView view = views.get(file);
      if (view != null && view.attr().length() <= HEAD_BYTES) {
        pieces.prefetch(Overlay.visible(view.slices(), 0, (int) view.attr().length()));
      }
    }
  }

  @Override
  public void close() {
    synchronized (this) {
      walks.forEach(walk -> walk.path.clear());
      walks.clear();
    }
    workers.close();
  }
}
