package io.jfscsi.core.store;

import io.jfscsi.core.FsException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * One bucket of one kind of storage, with the calls of {@link ObjectStore} on full keys. Each call
 * is one attempt: an {@link IOException} is worth another, and an {@link FsException} is final.
 */
public interface Bucket extends AutoCloseable {
  int MAX_BATCH = 1000;

  void put(String key, MemorySegment data, Tier tier) throws IOException, FsException;

  int get(String key, MemorySegment into, IntConsumer arrived) throws IOException, FsException;

  void getRange(String key, long offset, MemorySegment into) throws IOException, FsException;

  @Nullable ObjectInfo head(String key) throws IOException, FsException;

  ObjectPage list(String prefix, String cursor, int limit) throws IOException, FsException;

  /** Deletes up to {@link #MAX_BATCH} objects. */
  void delete(List<String> keys) throws IOException, FsException;

  void copy(String from, String to, Tier tier) throws IOException, FsException;

  void restore(String key, int days) throws IOException, FsException;

  void create() throws IOException, FsException;

  Multipart begin(String key, Tier tier) throws IOException, FsException;

  String address();

  @Override
  void close();

  /** An object that arrives in parts, and appears only when complete. */
  interface Multipart {
    /** Parts count from 0. All but the last have the same size. */
    void putPart(int index, long offset, MemorySegment data) throws IOException, FsException;

    void complete() throws IOException, FsException;

    void abort() throws IOException, FsException;
  }

  /** The bytes that arrived do not match their checksum. A few more tries tell where they broke. */
  final class DamagedException extends IOException {
    private static final long serialVersionUID = 1;

    public DamagedException() {
      super("the object does not match its checksum");
    }
  }
}
