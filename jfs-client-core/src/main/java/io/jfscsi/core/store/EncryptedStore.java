package io.jfscsi.core.store;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.store.crypto.Envelope;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** Seals every object on its way into a store and opens it on its way out. */
final class EncryptedStore implements ObjectStore {
  private final ObjectStore store;
  private final Envelope envelope;
  // Apart, so that stalled uploads do not hold up reads.
  private final Scratch sealing = new Scratch();
  private final Scratch opening = new Scratch();

  EncryptedStore(ObjectStore store, Envelope envelope) {
    this.store = store;
    this.envelope = envelope;
  }

  @Override
  public void put(String key, MemorySegment data, int tier) throws FsException {
    sealing.with(
        data.byteSize() + Envelope.MAX_OVERHEAD_BYTES,
        sealed -> {
          int size = envelope.seal(data, sealed);
          store.put(key, sealed.asSlice(0, size), tier);
          return size;
        });
  }

  @Override
  public int get(String key, MemorySegment into, IntConsumer arrived) throws FsException {
    return opening.with(
        into.byteSize() + Envelope.MAX_OVERHEAD_BYTES,
        sealed -> envelope.open(key, sealed.asSlice(0, store.get(key, sealed, count -> {})), into));
  }

  @Override
  public void getRange(String key, long offset, MemorySegment into) throws FsException {
    MemorySegment whole = MemorySegment.ofArray(get(key));
    if (offset + into.byteSize() > whole.byteSize()) {
      throw new FsException(Errno.EIO, "object " + key + " is shorter than expected");
    }
    into.copyFrom(whole.asSlice(offset, into.byteSize()));
  }

  @Override
  public void upload(String key, Content content) throws FsException {
    store.upload(key, out -> envelope.seal(content, out));
  }

  @Override
  public InputStream download(String key) throws FsException {
    byte[] stored = store.get(key);
    // JuiceFS stores large backups in the clear. No envelope starts with gzip's mark.
    boolean gzip = stored.length > 1 && stored[0] == 0x1f && stored[1] == (byte) 0x8b;
    return new ByteArrayInputStream(gzip ? stored : envelope.open(key, stored));
  }

  @Override
  public @Nullable ObjectInfo head(String key) throws FsException {
    return store.head(key);
  }

  @Override
  public ObjectPage list(String prefix, String cursor, int limit) throws FsException {
    return store.list(prefix, cursor, limit);
  }

  @Override
  public void deleteAll(List<String> keys) throws FsException {
    store.deleteAll(keys);
  }

  @Override
  public void copy(String from, String to, int tier) throws FsException {
    store.copy(from, to, tier);
  }

  @Override
  public void restore(String key, int days) throws FsException {
    store.restore(key, days);
  }

  @Override
  public void createBucket() throws FsException {
    store.createBucket();
  }

  @Override
  public byte[] keyDigest() {
    return envelope.keyDigest();
  }

  @Override
  public void follow(Setting changed) throws FsException {
    store.follow(changed);
  }

  @Override
  public String address() {
    return store.address();
  }

  @Override
  public void close() {
    store.close();
  }
}
