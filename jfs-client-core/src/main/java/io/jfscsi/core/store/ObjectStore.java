package io.jfscsi.core.store;

import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The objects of one volume. Keys are relative to {@code <Name>/}. Safe for many threads.
 *
 * <p>Every call rides out an outage for the retry budget and then fails with EIO. ENOENT means a
 * missing object or bucket, EACCES refused credentials, ENOSPC a full store, and EINTR that the
 * thread was interrupted. No call touches a segment after it has returned.
 */
public interface ObjectStore extends AutoCloseable {
  /** Stores an object whole or not at all, with the storage class and tag of a tier. */
  void put(String key, MemorySegment data, int tier) throws FsException;

  default void put(String key, byte[] data) throws FsException {
    put(key, MemorySegment.ofArray(data), 0);
  }

  /**
   * Reads a whole object, checks its checksum and returns its size; EIO if it does not fit.
   *
   * @param arrived is told how many leading bytes are in place, before they are checked; the count
   *     starts again when a request is retried
   */
  int get(String key, MemorySegment into, IntConsumer arrived) throws FsException;

  /** Reads a whole object that is small enough for the heap. */
  default byte[] get(String key) throws FsException {
    return ObjectStreams.readAll(this, key);
  }

  /** Fills the segment from an offset; EIO if the object is shorter. */
  void getRange(String key, long offset, MemorySegment into) throws FsException;

  /** Describes an object, or returns null if there is none. */
  @Nullable ObjectInfo head(String key) throws FsException;

  /**
   * At most {@code limit} objects whose keys start with the prefix, in no promised order.
   *
   * @param cursor empty at the start, then the previous page's
   */
  ObjectPage list(String prefix, String cursor, int limit) throws FsException;

  /** Visits all objects under a prefix, a page at a time. The visitor may delete them. */
  default void forEachPage(String prefix, PageVisitor visitor) throws FsException {
    for (String cursor = ""; cursor != null; ) {
      ObjectPage page = list(prefix, cursor, 10_000);
      visitor.visit(page.objects());
      cursor = page.next();
    }
  }

  /** Succeeds also if there is no such object. */
  default void delete(String key) throws FsException {
    deleteAll(List.of(key));
  }

  /** Deletes any number of objects, in batches. Deletions give way to reads and writes. */
  void deleteAll(List<String> keys) throws FsException;

  /** Copies inside the store. A copy onto itself moves an object to the tier. */
  void copy(String from, String to, int tier) throws FsException;

  /** Asks for an archived object to be readable for some days. */
  void restore(String key, int days) throws FsException;

  /** Creates the bucket, or every shard's, unless it exists. */
  void createBucket() throws FsException;

  /** Stores an object of any size in flat memory. If the writer fails, nothing is stored. */
  void upload(String key, Content content) throws FsException;

  /** Reads an object of any size; in flat memory unless the volume is encrypted. */
  default InputStream download(String key) throws FsException {
    return ObjectStreams.open(this, key);
  }

  /** A secret that only holders of the volume's private key can compute; empty if it has none. */
  default byte[] keyDigest() {
    return new byte[0];
  }

  /**
   * Takes the address, keys, tiers and limits from a changed, unsealed setting of the same volume.
   * After a failure the earlier ones stay.
   */
  void follow(Setting changed) throws FsException;

  /** Where the objects are, without secrets. */
  String address();

  @Override
  void close();

  /** Writes an object's bytes. It may close the stream. */
  interface Content {
    void writeTo(OutputStream out) throws IOException, FsException;
  }

  interface PageVisitor {
    void visit(List<ObjectInfo> objects) throws FsException;
  }
}
