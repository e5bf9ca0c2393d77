package io.jfscsi.mount.libfuse;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.control.Host;
import io.jfscsi.core.control.VirtualFiles;
import io.jfscsi.core.fs.FileSystem;
import io.jfscsi.core.linux.FuseMounts;
import io.jfscsi.core.linux.Libc;
import io.jfscsi.core.options.ClientFlags;
import io.jfscsi.core.options.FuseFlags;
import io.jfscsi.core.volume.Volume;
import io.jfscsi.mount.fuse.VisibleXattrs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** Mounts a file system through libfuse, and serves it on libfuse's threads. */
public final class LibfuseServer implements AutoCloseable {
  /** libfuse cannot take back what the kernel has cached, so only the library caches. */
  private static final List<String> FIXED_OPTIONS =
      List.of(
          "subtype=" + FuseMounts.SUBTYPE,
          "use_ino",
          "big_writes",
          "atomic_o_trunc",
          "attr_timeout=0",
          "entry_timeout=0");

  private static final String KERNEL_CHECKS = "default_permissions";

  private final Volume volume;
  private final Tree tree;
  private final FuseFlags flags;
  private final CompletableFuture<Boolean> ready = new CompletableFuture<>();
  private final CompletableFuture<Integer> ended = new CompletableFuture<>();

  public LibfuseServer(Volume volume, FileSystem files, ClientFlags client) throws FsException {
    this.volume = volume;
    flags = client.fuse();
    var options =
        new VirtualFiles.Options(
            flags.prefixInternal(),
            Libc.GETEUID.call(),
            Libc.GETEGID.call(),
            client.volumeOptions().blocks());
    tree = new Tree(files, new VirtualFiles(volume, options, new ControlHost(files)));
  }

  private record ControlHost(FileSystem files) implements Host {
    @Override
    public void flushAll() {
      files.settleAll();
    }

    @Override
    public void compact(long inode) throws FsException {
      files.compact(inode);
    }

    @Override
    public void entryChanged(long parent, Bytes name) {}
  }

  /** Returns once the mount answers. The options are those of {@link FuseMounts#mount}. */
  public void start(Path point, List<String> kernelOptions) throws FsException, IOException {
    List<String> options = options(point, kernelOptions);
    Operations operations;
    try {
      operations =
          new Operations(
              tree,
              new VisibleXattrs(volume, flags),
              flags,
              options.contains(KERNEL_CHECKS),
              () -> ready.complete(true));
    } catch (LinkageError e) {
      throw new FsException(
          Errno.ENOTSUP,
          "--fuse=libfuse cannot load libfuse.so.2 (Debian's libfuse2), or its bridge from the temporary directory",
          e);
    }
    ended.completeAsync(
        () -> operations.serve(point, options),
        Thread.ofPlatform().name("libfuse").daemon()::start);
    CompletableFuture.anyOf(ready, ended).join();
    if (!ready.isDone()) {
      throw new FsException(Errno.EIO, "libfuse could not mount at " + point);
    }
  }

  private List<String> options(Path point, List<String> kernelOptions) throws IOException {
    var options = new ArrayList<>(kernelOptions);
    options.remove("nodiratime");
    // Through libfuse 2 the kernel knows nothing of ACLs.
    if (volume.setting().aclEnabled()) {
      options.remove(KERNEL_CHECKS);
    }
    Stream.of("suid", "dev")
        .filter(allowed -> !kernelOptions.contains("no" + allowed))
        .forEach(options::add);
    try (Stream<Path> hidden = Files.list(point)) {
      if (hidden.findAny().isPresent()) {
        options.add("nonempty");
      }
    }
    options.add("fsname=JuiceFS:" + volume.setting().name().replaceAll("[,\\\\]", "\\\\$0"));
    options.addAll(FIXED_OPTIONS);
    return options;
  }

  /** Completes when the file system has been unmounted, or its connection aborted. */
  public CompletableFuture<Integer> ended() {
    return ended;
  }

  /** Stops the commands that were started through the control file. */
  @Override
  public void close() {
    tree.virtual().close();
  }
}
