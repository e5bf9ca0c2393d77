package io.jfscsi.mount.fuse;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.control.Host;
import io.jfscsi.core.control.VirtualFiles;
import io.jfscsi.core.fs.FileSystem;
import io.jfscsi.core.fs.state.Crashes;
import io.jfscsi.core.fs.state.SharedState;
import io.jfscsi.core.linux.Libc;
import io.jfscsi.core.metrics.MountMetrics;
import io.jfscsi.core.options.ClientFlags;
import io.jfscsi.core.options.FuseFlags;
import io.jfscsi.core.volume.Volume;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Serves a file system on a mounted device, starting with the requests that a predecessor left. */
public final class FuseServer implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(FuseServer.class);

  private final Device device;
  private final Slots slots;
  private final ServingThreads threads;
  private final Features features;
  private final VirtualFiles virtual;
  private final NameOperations names;
  private final AttributeOperations attributes;
  private final XattrOperations xattrs;
  private final ListingOperations listings;
  private final OpenOperations opens;
  private final DataOperations data;
  private final LockOperations locks;

  public FuseServer(
      int descriptor,
      SharedState state,
      Volume volume,
      FileSystem files,
      ClientFlags flags,
      RequestLimits limits)
      throws FsException {
    FuseFlags fuse = flags.fuse();
    device = new Device(descriptor);
    features = new Features(state, fuse, volume, limits);
    int maxIoBytes = features.maxIoBytes();
    slots = new Slots(state, maxIoBytes);
    threads =
        new ServingThreads(
            device, slots, limits.threads(maxIoBytes), limits.lockWaiters(), this::answer);
    var kernel = new KernelCache(device, fuse);
    virtual =
        new VirtualFiles(
            volume,
            new VirtualFiles.Options(
                fuse.prefixInternal(),
                Libc.GETEUID.call(),
                Libc.GETEGID.call(),
                flags.volumeOptions().blocks()),
            new ControlHost(files, kernel));
    var served = new Served(files, virtual, kernel, new Callers(fuse), fuse);
    names = new NameOperations(served);
    attributes = new AttributeOperations(served);
    xattrs = new XattrOperations(served, new VisibleXattrs(volume, fuse));
    listings = new ListingOperations(served);
    opens = new OpenOperations(served, features);
    data = new DataOperations(served);
    locks = new LockOperations(served, threads);
    volume.meta().listen(kernel);
    files.onOutdated(kernel::contentChanged);
  }

  private record ControlHost(FileSystem files, KernelCache kernel) implements Host {
    @Override
    public void flushAll() {
      files.settleAll();
    }

    @Override
    public void compact(long inode) throws FsException {
      files.compact(inode);
    }

    @Override
    public void entryChanged(long parent, Bytes name) {
      kernel.entryChanged(parent, name);
      kernel.inodeChanged(parent);
    }
  }

  /** Returns once INIT has been answered, or the mount has ended. */
  public void start() throws IOException {
    device.stopBlocking();
    boolean resumed = features.wereStored();
    threads.start(slots.recover(device));
    if (!resumed) {
      CompletableFuture.anyOf(features.agreed(), threads.ended()).join();
    }
  }

  /** Completes when the file system has been unmounted, or its connection aborted. */
  public CompletableFuture<Boolean> ended() {
    return threads.ended();
  }

  private void answer(Request request) {
    Crashes.at(Crashes.Step.REQUEST_READ);
    Opcode opcode = request.opcode();
    if (opcode == Opcode.INTERRUPT) {
      slots.interrupt(request.longAt(0));
    } else if (opcode != Opcode.FORGET && opcode != Opcode.BATCH_FORGET) {
      long start = System.nanoTime();
      Errno errno = attempt(request, opcode);
      MountMetrics.OPERATIONS.observeSince(start);
      if (virtual.accessLog().enabled() && !VirtualFiles.isVirtual(request.inode())) {
        virtual
            .accessLog()
            .record(
                request.uid(),
                request.gid(),
                request.pid(),
                opcode.logName(),
                arguments(request),
                errno,
                System.nanoTime() - start);
      }
      Crashes.at(Crashes.Step.REPLY_READY);
      request.send(device, errno == null ? 0 : errno.number());
      Crashes.at(Crashes.Step.REPLIED);
      if (opcode == Opcode.INIT) {
        features.agreed().complete(true);
      }
    }
    request.clear();
  }

  private @Nullable Errno attempt(Request request, Opcode opcode) {
    try {
      request.reply();
      dispatch(request, opcode);
      return null;
    } catch (FsException e) {
      if (e.errno() == Errno.EIO) {
        LOG.warn("{} of inode {} failed: {}", opcode.logName(), request.inode(), e.getMessage());
      }
      return e.errno();
    } catch (RuntimeException | LinkageError | StackOverflowError e) {
      LOG.error("{} of inode {} failed", opcode.logName(), request.inode(), e);
      return Errno.EIO;
    }
  }

  private void dispatch(Request request, Opcode opcode) throws FsException {
    switch (opcode) {
      case INIT -> features.negotiate(request);
      case LOOKUP -> names.lookup(request);
      case MKNOD -> names.mknod(request);
      case MKDIR -> names.mkdir(request);
      case SYMLINK -> names.symlink(request);
      case LINK -> names.link(request);
      case UNLINK -> names.unlink(request);
      case RMDIR -> names.rmdir(request);
      case RENAME -> names.rename(request, 0, 8);
      case RENAME2 -> names.rename(request, request.intAt(8), 16);
      case READLINK -> names.readlink(request);
      case GETATTR -> attributes.get(request);
      case SETATTR -> attributes.set(request);
      case ACCESS -> attributes.access(request);
      case STATFS -> attributes.statfs(request);
      case IOCTL -> attributes.ioctl(request);
      case GETXATTR -> xattrs.get(request);
      case LISTXATTR -> xattrs.list(request);
      case SETXATTR -> xattrs.set(request);
      case REMOVEXATTR -> xattrs.remove(request);
      case OPENDIR -> listings.open(request);
      case READDIR -> listings.read(request, false);
      case READDIRPLUS -> listings.read(request, true);
      case OPEN -> opens.open(request);
      case CREATE -> opens.create(request, true);
      case TMPFILE -> opens.create(request, false);
      case READ -> data.read(request);
      case WRITE -> data.write(request);
      case FSYNC -> data.sync(request);
      case FALLOCATE -> data.fallocate(request);
      case COPY_FILE_RANGE -> data.copyRange(request);
      case LSEEK -> data.seek(request);
      case GETLK -> locks.test(request);
      case SETLK -> locks.set(request, false);
      case SETLKW -> locks.set(request, true);
      case FLUSH -> locks.flush(request);
      case RELEASE, RELEASEDIR -> locks.release(request);
      case DESTROY, FORGET, BATCH_FORGET, INTERRUPT -> {}
      case UNKNOWN -> throw new FsException(Errno.ENOSYS, "no such request");
    }
  }

  private static String arguments(Request request) {
    return request.inode()
        + switch (request.opcode()) {
          case LOOKUP, UNLINK, RMDIR, SYMLINK, REMOVEXATTR -> "," + request.nameAt(0);
          case MKDIR, LINK, RENAME, GETXATTR, SETXATTR -> "," + request.nameAt(8);
          case CREATE, MKNOD, RENAME2 -> "," + request.nameAt(16);
          case READ, WRITE, READDIR, READDIRPLUS ->
              "," + request.intAt(16) + "," + request.longAt(8);
          default -> "";
        };
  }

  /** Stops the commands that were started through the control file. */
  @Override
  public void close() {
    virtual.close();
  }
}
