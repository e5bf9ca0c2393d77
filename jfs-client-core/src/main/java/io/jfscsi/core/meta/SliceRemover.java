package io.jfscsi.core.meta;

import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.record.StoredSlice;

/** Deletes the blocks of a slice that nothing refers to any more. Missing blocks are no error. */
public interface SliceRemover {
  void remove(StoredSlice slice) throws FsException;
}
