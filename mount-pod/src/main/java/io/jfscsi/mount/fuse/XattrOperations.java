package io.jfscsi.mount.fuse;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.FsException;

/** Requests about extended attributes. */
record XattrOperations(Served served, VisibleXattrs xattrs) {
  void get(Request request) throws FsException {
    answer(request, xattrs.get(served.caller(request), request.inode(), request.nameAt(8)));
  }

  void list(Request request) throws FsException {
    answer(request, xattrs.list(request.inode()));
  }

  void set(Request request) throws FsException {
    Bytes name = request.nameAt(8);
    Bytes value = Bytes.wrap(request.bytesAt(8 + name.length() + 1, request.intAt(0)));
    xattrs.set(served.caller(request), request.inode(), name, value, request.intAt(4));
  }

  void remove(Request request) throws FsException {
    xattrs.remove(served.caller(request), request.inode(), request.nameAt(0));
  }

  /** A caller with no buffer asks for the size. */
  private static void answer(Request request, byte[] bytes) throws FsException {
    int capacity = request.intAt(0);
    if (capacity == 0) {
      request.reply().putInt(bytes.length).putInt(0);
    } else {
      VisibleXattrs.requireFit(bytes, capacity);
      request.longReply(capacity).put(bytes);
    }
  }
}
