package io.jfscsi.core.fs;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Lru;
import io.jfscsi.core.meta.Caller;
import io.jfscsi.core.meta.Listings;
import io.jfscsi.core.threads.Pools;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;

/** Fetches the next page of a long listing while its reader is busy with the present one. */
final class NextPages implements AutoCloseable {
  private static final int MAX_LISTINGS = 4;

  private record Coming(Bytes cursor, CompletableFuture<Optional<Listings.Batch>> batch) {}

  private final Listings listings;
  private final Lru<Handle, Coming> coming = new Lru<>(MAX_LISTINGS);
  private final Semaphore running = new Semaphore(MAX_LISTINGS);
  private final ExecutorService workers = Pools.onDemand("list", MAX_LISTINGS);

  NextPages(Listings listings) {
    this.listings = listings;
  }

  void start(Handle handle, Bytes cursor, int limit, boolean withAttributes) {
    if (running.tryAcquire()) {
      Supplier<Optional<Listings.Batch>> fetch =
          () -> {
            try {
              return Optional.of(
                  listings.page(Caller.ROOT, handle.inode(), cursor, limit, withAttributes));
            } catch (FsException e) {
              // The reader asks again, and meets the fault itself.
              return Optional.empty();
            } finally {
              running.release();
            }
          };
      coming.put(handle, new Coming(cursor, CompletableFuture.supplyAsync(fetch, workers)));
    }
  }

  /** The page at this cursor, if it was fetched. */
  Optional<Listings.Batch> take(Handle handle, Bytes cursor) {
    Coming page = coming.remove(handle);
    return page != null && page.cursor().equals(cursor) ? page.batch().join() : Optional.empty();
  }

  @Override
  public void close() {
    workers.close();
  }
}
