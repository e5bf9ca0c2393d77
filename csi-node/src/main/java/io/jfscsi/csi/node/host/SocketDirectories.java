package io.jfscsi.csi.node.host;

import io.jfscsi.core.linux.Libc;
import io.jfscsi.core.linux.UnixSocket;
import io.jfscsi.csi.common.client.ClientContainer;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardWatchEventKinds;
import java.nio.file.WatchKey;
import java.nio.file.WatchService;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One directory for each mount pod, {@code <root>/<volume>/<pod>}, in which its client listens. The
 * pod can write there, so no symlink in it is followed and nothing in it is walked.
 */
public final class SocketDirectories {
  private static final Logger LOG = LoggerFactory.getLogger(SocketDirectories.class);
  private static final int O_PATH = 010000000;
  private static final int O_NOFOLLOW =
      "aarch64".equals(System.getProperty("os.arch")) ? 0100000 : 0400000;

  private final Path root;
  private final WatchService watcher;
  private final Map<WatchKey, Runnable> listeners = new ConcurrentHashMap<>();

  public SocketDirectories(Path root) throws IOException {
    this.root = root;
    watcher = root.getFileSystem().newWatchService();
    Thread.ofPlatform().name("sockets").daemon().start(this::dispatch);
  }

  public Path of(String volume, String pod) {
    return root.resolve(volume).resolve(pod);
  }

  /**
   * Makes the directory, and calls back when something appears in it, until the first connection.
   */
  public WatchKey create(Path directory, Runnable onChange) throws IOException {
    Files.createDirectories(directory);
    listeners.keySet().removeIf(key -> !key.isValid());
    WatchKey key = directory.register(watcher, StandardWatchEventKinds.ENTRY_CREATE);
    listeners.put(key, onChange);
    return key;
  }

  public List<String> podsOf(String volume) throws IOException {
    try (Stream<Path> entries = Files.list(root.resolve(volume))) {
      return entries.map(path -> path.getFileName().toString()).toList();
    } catch (NoSuchFileException e) {
      return List.of();
    }
  }

  public static boolean hasSocket(Path directory) {
    return Files.exists(directory.resolve(ClientContainer.SOCKET), LinkOption.NOFOLLOW_LINKS);
  }

  public static UnixSocket connect(Path directory) throws IOException {
    int pinned;
    try (Arena arena = Arena.ofConfined()) {
      pinned =
          Libc.OPEN.require(
              "cannot open its socket",
              arena.allocateFrom(directory.resolve(ClientContainer.SOCKET).toString()).address(),
              O_PATH | O_NOFOLLOW | Libc.O_CLOEXEC);
    }
    try {
      return UnixSocket.connect(Path.of("/proc/self/fd/" + pinned));
    } finally {
      Libc.CLOSE.call(pinned);
    }
  }

  public static void remove(Path directory) {
    try {
      Files.deleteIfExists(directory.resolve(ClientContainer.SOCKET));
      Files.deleteIfExists(directory);
    } catch (IOException e) {
      LOG.warn("Could not remove {}: {}", directory, e.toString());
    }
  }

  public void removeVolume(String volume) {
    try {
      Files.deleteIfExists(root.resolve(volume));
    } catch (IOException e) {
      LOG.warn("Could not remove the sockets of {}: {}", volume, e.toString());
    }
  }

  private void dispatch() {
    try {
      while (true) {
        WatchKey key = watcher.take();
        var _ = key.pollEvents();
        key.reset();
        listeners.getOrDefault(key, () -> {}).run();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
