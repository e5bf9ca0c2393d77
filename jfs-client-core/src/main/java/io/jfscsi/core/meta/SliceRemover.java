package io.jfscsi.core.meta;

import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.record.StoredSlice;
import java.util.List;

/** Deletes the blocks of slices that nothing refers to any more. Missing blocks are no error. */
public interface SliceRemover {
  void remove(List<StoredSlice> slices) throws FsException;
}
