package io.jfscsi.core.store;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.nio.file.SecureDirectoryStream;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.BasicFileAttributeView;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.UUID;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** Objects as files under a directory. A local disk's errors do not pass, so all are final. */
final class FileBucket implements Bucket {
  private static final String TEMPORARY = ".jfs.";

  private final Path root;

  FileBucket(Path root) {
    this.root = root.toAbsolutePath().normalize();
  }

  @Override
  public void put(String key, MemorySegment data, Tier tier) throws FsException {
    var file = new NewFile(key);
    try {
      file.putPart(0, 0, data);
      file.complete();
    } catch (FsException e) {
      file.abort();
      throw e;
    }
  }

  @Override
  public int get(String key, MemorySegment into, IntConsumer arrived) throws FsException {
    try (var file = FileChannel.open(path(key))) {
      long size = file.size();
      if (size > into.byteSize()) {
        throw new FsException(Errno.EIO, "object " + key + " is larger than expected");
      }
      Segments.read(file, 0, into.asSlice(0, size));
      return (int) size;
    } catch (IOException e) {
      throw failure(key, e);
    }
  }

  @Override
  public void getRange(String key, long offset, MemorySegment into) throws FsException {
    try (var file = FileChannel.open(path(key))) {
      Segments.read(file, offset, into);
    } catch (IOException e) {
      throw failure(key, e);
    }
  }

  @Override
  public @Nullable ObjectInfo head(String key) throws FsException {
    BasicFileAttributes file = attributes(key);
    return file != null && file.isRegularFile() ? info(key, file) : null;
  }

  private static ObjectInfo info(String key, BasicFileAttributes file) {
    return new ObjectInfo(key, file.size(), file.lastModifiedTime().toInstant(), "");
  }

  private @Nullable BasicFileAttributes attributes(String key) throws FsException {
    try {
      return Files.readAttributes(path(key), BasicFileAttributes.class);
    } catch (NoSuchFileException e) {
      return null;
    } catch (IOException e) {
      throw failure(key, e);
    }
  }

  @Override
  public ObjectPage list(String prefix, String cursor, int limit) throws FsException {
    List<ObjectInfo> found = new ArrayList<>();
    collect(prefix.substring(0, prefix.lastIndexOf('/') + 1), prefix, cursor, limit, found);
    return new ObjectPage(found, found.size() < limit ? null : found.getLast().key());
  }

  /** Walks in key order, so that the last key is all the cursor that the next page needs. */
  private void collect(
      String folder, String prefix, String after, int limit, List<ObjectInfo> found)
      throws FsException {
    try (var entries = Files.newDirectoryStream(path(folder))) {
      Queue<Child> children = children(entries, folder, after);
      while (!children.isEmpty() && found.size() < limit) {
        Child child = children.remove();
        String key = child.key();
        if (key.endsWith("/")) {
          collect(key, prefix, after, limit, found);
        } else if (key.startsWith(prefix)
            && attributes(entries, child) instanceof BasicFileAttributes file) {
          if (file.isDirectory()) {
            // A folder's place in the order is that of its name and a slash.
            children.add(new Child(key + "/", child.name()));
          } else if (file.isRegularFile() && key.compareTo(after) > 0) {
            found.add(info(key, file));
          }
        }
      }
    } catch (NoSuchFileException | NotDirectoryException e) {
      // What is no folder holds no object.
    } catch (IOException e) {
      throw failure(folder, e);
    }
  }

  private record Child(String key, Path name) implements Comparable<Child> {
    @Override
    public int compareTo(Child other) {
      return key.compareTo(other.key);
    }
  }

  /** A folder's entries, but for those that can hold nothing beyond the cursor. */
  private static Queue<Child> children(DirectoryStream<Path> entries, String folder, String after) {
    boolean begun = after.startsWith(folder);
    List<Child> children = new ArrayList<>();
    for (Path entry : entries) {
      Path name = entry.getFileName();
      String key = folder + name;
      if (!key.startsWith(TEMPORARY, folder.length())
          && (!begun || (key + "/").compareTo(after) > 0 || after.startsWith(key + "/"))) {
        children.add(new Child(key, name));
      }
    }
    return new PriorityQueue<>(children);
  }

  /** Through the open folder where Java can, which spares the kernel a walk of the whole path. */
  private @Nullable BasicFileAttributes attributes(DirectoryStream<Path> folder, Child child)
      throws FsException {
    try {
      return folder instanceof SecureDirectoryStream<Path> open
          ? open.getFileAttributeView(child.name(), BasicFileAttributeView.class).readAttributes()
          : attributes(child.key());
    } catch (NoSuchFileException e) {
      return null;
    } catch (IOException e) {
      throw failure(child.key(), e);
    }
  }

  @Override
  public void delete(List<String> keys) throws FsException {
    for (String key : keys) {
      try {
        Files.deleteIfExists(path(key));
      } catch (IOException e) {
        throw failure(key, e);
      }
    }
  }

  @Override
  public void copy(String from, String to, Tier tier) throws FsException {
    var copy = new NewFile(to);
    try {
      Files.createDirectories(copy.folder);
      Files.copy(path(from), copy.temporary);
    } catch (IOException e) {
      copy.abort();
      throw failure(from, e);
    }
    copy.complete();
  }

  @Override
  public void restore(String key, int days) throws FsException {
    throw new FsException(Errno.ENOTSUP, "storage 'file' has no archive to restore from");
  }

  @Override
  public void create() throws FsException {
    try {
      Files.createDirectories(root);
    } catch (IOException e) {
      throw failure("", e);
    }
  }

  @Override
  public Multipart begin(String key, Tier tier) throws FsException {
    return new NewFile(key);
  }

  @Override
  public String address() {
    return "file://" + root;
  }

  @Override
  public void close() {}

  private Path path(String key) throws FsException {
    if (key.startsWith("/") || key.indexOf(0) >= 0 || ("/" + key + "/").contains("/../")) {
      throw new FsException(Errno.EINVAL, "the key " + key + " names no file under " + root);
    }
    return root.resolve(key);
  }

  private FsException failure(String key, IOException e) {
    String where = root + "/" + key + ": ";
    if (Thread.currentThread().isInterrupted()) {
      return new FsException(Errno.EINTR, where + "interrupted", e);
    }
    return switch (e) {
      case NoSuchFileException _ -> new FsException(Errno.ENOENT, where + "no such object", e);
      case AccessDeniedException _ -> new FsException(Errno.EACCES, where + "permission denied", e);
      default -> new FsException(isFull() ? Errno.ENOSPC : Errno.EIO, where + e.getMessage(), e);
    };
  }

  // The JDK has no exception type for a full disk.
  private boolean isFull() {
    return root.toFile().getTotalSpace() > 0 && root.toFile().getUsableSpace() < 64 << 10;
  }

  private final class NewFile implements Multipart {
    private final String key;
    private final Path target;
    private final Path folder;
    private final Path temporary;

    NewFile(String key) throws FsException {
      this.key = key;
      target = path(key);
      folder = target.resolveSibling("");
      temporary = folder.resolve(TEMPORARY + target.getFileName() + ".tmp." + UUID.randomUUID());
    }

    @Override
    public void putPart(int index, long offset, MemorySegment data) throws FsException {
      try {
        if (!Files.isDirectory(folder)) {
          Files.createDirectories(folder);
        }
        try (var file = FileChannel.open(temporary, CREATE, WRITE)) {
          Segments.write(file, offset, data);
        }
      } catch (IOException e) {
        throw failure(key, e);
      }
    }

    @Override
    public void complete() throws FsException {
      try (var file = FileChannel.open(temporary, WRITE)) {
        Files.move(temporary, target, StandardCopyOption.ATOMIC_MOVE);
        // After the rename, so that a journalling file system makes both last.
        file.force(true);
      } catch (IOException e) {
        throw failure(key, e);
      }
    }

    @Override
    public void abort() {
      try {
        Files.deleteIfExists(temporary);
      } catch (IOException e) {
        // The failure that led here is the one to report, and listings skip the file.
      }
    }
  }
}
