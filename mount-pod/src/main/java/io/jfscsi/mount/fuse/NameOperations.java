package io.jfscsi.mount.fuse;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.Namespace;
import io.jfscsi.core.meta.NewNode;
import io.jfscsi.core.meta.Seen;
import io.jfscsi.core.meta.record.FileType;
import io.jfscsi.core.meta.record.Node;

/** Requests that find, make, move and remove names. */
record NameOperations(Served served) {
  private Namespace namespace() {
    return served.meta().namespace();
  }

  void lookup(Request request) throws FsException {
    Bytes name = request.nameAt(0);
    Node virtual = served.virtual().lookup(request.inode(), name);
    long askedAt = System.nanoTime();
    Seen seen =
        virtual != null
            ? new Seen(virtual, 0)
            : namespace().find(served.caller(request), request.inode(), name);
    if (seen == null) {
      served.kernel().putNoEntry(request.reply());
    } else {
      served
          .kernel()
          .putEntry(
              request.reply(), virtual != null ? seen : served.files().withPending(seen, askedAt));
    }
  }

  void mknod(Request request) throws FsException {
    int mode = request.intAt(0);
    make(
        request,
        request.nameAt(16),
        new NewNode(
            FileType.ofMode(mode),
            mode & 07777,
            served.callers().umask(request.intAt(8)),
            request.intAt(4),
            Bytes.EMPTY));
  }

  void mkdir(Request request) throws FsException {
    make(
        request,
        request.nameAt(8),
        NewNode.directory(request.intAt(0) & 07777, served.callers().umask(request.intAt(4))));
  }

  void symlink(Request request) throws FsException {
    Bytes name = request.nameAt(0);
    make(request, name, NewNode.symlink(request.nameAt(name.length() + 1)));
  }

  private void make(Request request, Bytes name, NewNode what) throws FsException {
    Node node =
        namespace()
            .create(
                served.caller(request),
                request.inode(),
                served.changeable(request.inode(), name),
                what);
    served.kernel().putEntry(request.reply(), new Seen(node, 0));
  }

  void link(Request request) throws FsException {
    long askedAt = System.nanoTime();
    Node node =
        namespace()
            .link(
                served.caller(request),
                Served.changeable(request.longAt(0)),
                request.inode(),
                served.changeable(request.inode(), request.nameAt(8)));
    served
        .kernel()
        .putEntry(request.reply(), served.files().withPending(new Seen(node, 0), askedAt));
  }

  void unlink(Request request) throws FsException {
    namespace()
        .unlink(
            served.caller(request),
            request.inode(),
            served.changeable(request.inode(), request.nameAt(0)));
  }

  void rmdir(Request request) throws FsException {
    namespace().rmdir(served.caller(request), request.inode(), request.nameAt(0));
  }

  void rename(Request request, int flags, int namesAt) throws FsException {
    long target = request.longAt(0);
    Bytes from = served.changeable(request.inode(), request.nameAt(namesAt));
    Bytes to = served.changeable(target, request.nameAt(namesAt + from.length() + 1));
    namespace().rename(served.caller(request), request.inode(), from, target, to, flags);
  }

  void readlink(Request request) throws FsException {
    byte[] target = namespace().readlink(request.inode()).array();
    request.longReply(target.length).put(target);
  }
}
