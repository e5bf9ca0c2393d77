package io.jfscsi.core.control;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.block.BlockOptions;
import io.jfscsi.core.cache.CacheOptions;
import io.jfscsi.core.console.Report;
import io.jfscsi.core.meta.Access;
import io.jfscsi.core.meta.Caller;
import io.jfscsi.core.meta.MetaOptions;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.FileType;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.Node;
import io.jfscsi.core.meta.record.Time;
import io.jfscsi.core.metrics.Metrics;
import io.jfscsi.core.threads.Workers;
import io.jfscsi.core.volume.ClientVersion;
import io.jfscsi.core.volume.Secrets;
import io.jfscsi.core.volume.Volume;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The files {@code .control}, {@code .accesslog}, {@code .stats} and {@code .config}. They have no
 * size, so they must be opened for direct I/O. Their handles do not outlive the process.
 */
public final class VirtualFiles implements AutoCloseable {
  private static final long ACCESS_LOG = Inodes.RESERVED + 1;
  private static final long CONTROL = Inodes.RESERVED + 2;
  private static final long STATS = Inodes.RESERVED + 3;
  private static final long CONFIG = Inodes.RESERVED + 4;
  private static final int MOST_HANDLES_PER_USER = 64;

  /** Root may open its share beyond this. */
  private static final int MOST_HANDLES = 256;

  /**
   * The files belong to {@code uid} and {@code gid}. With {@code prefixed} their names start with
   * ".jfs".
   */
  public record Options(boolean prefixed, int uid, int gid, BlockOptions blocks) {}

  private final Volume volume;
  private final Options options;
  private final Map<Bytes, Node> byName = new LinkedHashMap<>();
  private final Map<Long, Attr> byInode = new HashMap<>();
  private final Map<Long, Handle> handles = new ConcurrentHashMap<>();
  private final Map<Long, Caller> openers = new ConcurrentHashMap<>();
  // A random start keeps a predecessor's handles from meaning something here.
  private final AtomicLong lastHandle =
      new AtomicLong(ThreadLocalRandom.current().nextLong(1L << 40, 1L << 62));
  private final AccessLog accessLog = new AccessLog();
  private final Dispatcher dispatcher;

  public VirtualFiles(Volume volume, Options options, Host host) {
    this.volume = volume;
    this.options = options;
    dispatcher = new Dispatcher(volume, host);
    add(".control", CONTROL, 0666);
    add(".accesslog", ACCESS_LOG, 0400);
    add(".stats", STATS, 0444);
    add(".config", CONFIG, 0400);
  }

  private void add(String name, long inode, int mode) {
    Attr attr =
        Attr.of(FileType.FILE, mode, Inodes.ROOT, Time.now())
            .edit()
            .uid(options.uid())
            .gid(options.gid())
            .build();
    byName.put(Bytes.of(options.prefixed() ? ".jfs" + name : name), new Node(inode, attr));
    byInode.put(inode, attr);
  }

  public static boolean isVirtual(long inode) {
    return inode >= ACCESS_LOG && inode <= CONFIG;
  }

  /** The virtual file of this name, or null. The control file is found in every directory. */
  public @Nullable Node lookup(long parent, Bytes name) {
    Node node = name.length() > 0 && name.array()[0] == '.' ? byName.get(name) : null;
    return node != null && (parent == Inodes.ROOT || node.inode() == CONTROL) ? node : null;
  }

  /** Only for an inode that {@link #isVirtual}. */
  public Attr attr(long inode) {
    return Objects.requireNonNull(byInode.get(inode));
  }

  public AccessLog accessLog() {
    return accessLog;
  }

  /**
   * Returns a handle. Commands on it run with this caller's rights, so its groups must stay valid.
   */
  public long open(Caller caller, long inode, boolean forWriting) throws FsException {
    var opener =
        new Caller(
            caller.uid(), caller.gid(), caller.pid(), caller.groups(), false, () -> false, null);
    if (forWriting && inode != CONTROL) {
      throw new FsException(Errno.EACCES, "the file is read-only");
    }
    volume.meta().access().require(opener, attr(inode), Access.READ);
    long number = admit(opener);
    handles.put(
        number, inode == CONTROL ? new ControlHandle(dispatcher, opener) : newReader(inode));
    return number;
  }

  private synchronized long admit(Caller opener) throws FsException {
    long own = openers.values().stream().filter(other -> other.uid() == opener.uid()).count();
    if (own >= MOST_HANDLES_PER_USER || (!opener.isRoot() && openers.size() >= MOST_HANDLES)) {
      throw new FsException(Errno.ENFILE, "too many virtual files are open");
    }
    long number = lastHandle.incrementAndGet();
    openers.put(number, opener);
    return number;
  }

  private Handle newReader(long inode) {
    if (inode == ACCESS_LOG) {
      return accessLog.open();
    }
    byte[] content = (inode == STATS ? Metrics.asText() : config()).getBytes(UTF_8);
    return (offset, size) ->
        Arrays.copyOfRange(
            content,
            Math.clamp(offset, 0, content.length),
            Math.clamp(offset + size, 0, content.length));
  }

  /** At most {@code size} bytes. It may wait for up to a second. */
  public byte[] read(long inode, long handle, long offset, int size) throws FsException {
    if (inode == ACCESS_LOG) {
      // Whoever follows the log goes on doing so after a take-over.
      handles.computeIfAbsent(handle, _ -> accessLog.open());
    }
    try {
      return handle(handle).read(offset, size);
    } catch (InterruptedException e) {
      throw Workers.interrupted();
    }
  }

  /** Takes all the bytes. A complete request starts its command on another thread. */
  public void write(long handle, byte[] data) throws FsException {
    if (!(handle(handle) instanceof ControlHandle control)) {
      throw new FsException(Errno.EBADF, "the file is read-only");
    }
    control.write(data);
  }

  /** Stops the handle's command, unless that runs in the background. */
  public void release(long handle) {
    openers.remove(handle);
    Handle released = handles.remove(handle);
    if (released != null) {
      released.close();
    }
  }

  private Handle handle(long number) throws FsException {
    Handle handle = handles.get(number);
    if (handle == null) {
      throw new FsException(Errno.EBADF, "the client was restarted");
    }
    return handle;
  }

  private String config() {
    MetaOptions meta = volume.meta().options();
    // Root in an application's container can read this file, so not even the key's id is shown.
    Setting shown =
        Secrets.withoutSecrets(volume.meta().session().setting())
            .with(json -> json.remove("AccessKey"));
    var config = new TreeMap<String, Object>();
    config.put("Format", JsonParser.parseString(shown.toJson()));
    config.put(
        "Meta",
        Map.of(
            "ReadOnly",
            meta.readOnly(),
            "NoBGJob",
            !meta.backgroundJobs(),
            "Heartbeat",
            meta.heartbeat().toNanos(),
            "Sid",
            volume.meta().session().id()));
    config.put(
        "Chunk",
        Map.of(
            "BlockSize",
            volume.blocks().blockSizeBytes(),
            "CacheDir",
            cacheDirectories(),
            "CacheSize",
            options.blocks().cache().sizeBytes(),
            "Writeback",
            options.blocks().writeback().enabled()));
    config.put("Port", new JsonObject());
    config.put("Version", ClientVersion.REPORTED);
    config.put("Mountpoint", meta.mountPoint());
    config.put("Subdir", meta.subdir());
    config.put("PrefixInternal", options.prefixed());
    config.put("Pid", ProcessHandle.current().pid());
    config.put("PPid", ProcessHandle.current().parent().map(ProcessHandle::pid).orElse(0L));
    return Report.toJson(config) + "\n";
  }

  private String cacheDirectories() {
    CacheOptions cache = options.blocks().cache();
    return cache.onDisk()
        ? cache.directories().stream()
            .map(directory -> directory + "/" + volume.setting().uuid())
            .collect(Collectors.joining(":"))
        : CacheOptions.MEMORY;
  }

  /** Stops all commands. */
  @Override
  public void close() {
    handles.keySet().forEach(this::release);
    dispatcher.stop();
  }
}
