package io.jfscsi.e2e.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import io.jfscsi.e2e.fixture.Trees;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;

/** A seeded stream of file operations on so few names that they often collide. */
final class RandomOperations {
  private static final List<String> NAMES = List.of("a", "b", "c", "d");
  // Writes cluster around the start, the end of the first block and the end of the first chunk.
  private static final long[] EDGES = {0, 0, 0, 0, 0, 0, 4 << 20, 4 << 20, 64 << 20};

  private final Random random;

  RandomOperations(long seed) {
    random = new Random(seed);
  }

  /** One operation, which can be applied below any root. */
  record Operation(String description, Action action) {
    /** What it returned, or the error that it got. */
    String applyBelow(Path root) {
      try {
        return String.valueOf(action.run(root)).replace(root.toString(), "");
      } catch (UncheckedIOException e) {
        return failure(e.getCause(), root);
      } catch (IOException e) {
        return failure(e, root);
      }
    }

    private static String failure(IOException e, Path root) {
      String reason = e instanceof FileSystemException known ? known.getReason() : e.getMessage();
      return "%s: %s".formatted(e.getClass().getSimpleName(), reason).replace(root.toString(), "");
    }
  }

  interface Action {
    Object run(Path root) throws IOException;
  }

  Operation any() {
    return random.nextInt(5) < 2 ? onContent(path()) : onNames(path(), path());
  }

  /** Opens a file in the top folder, uses it and closes it; or replaces it, as an editor saves. */
  Operation openToClose() {
    String file = name();
    if (random.nextInt(8) > 0) {
      return onContent(file);
    }
    byte[] data = data();
    String draft = "draft-" + random.nextLong();
    return new Operation(
        "replace " + file,
        root ->
            Files.move(Files.write(root.resolve(draft), data), root.resolve(file), ATOMIC_MOVE));
  }

  private Operation onContent(String file) {
    long offset =
        Math.max(0, EDGES[random.nextInt(EDGES.length)] + random.nextInt(-70_000, 70_000));
    byte[] data = data();
    String range = "%s at %d+%d".formatted(file, offset, data.length);
    return switch (random.nextInt(8)) {
      case 0, 1 -> new Operation("write " + range, root -> write(root.resolve(file), offset, data));
      case 2 -> new Operation("truncate " + range, root -> truncate(root.resolve(file), offset));
      case 3 -> new Operation("rewrite " + range, root -> Files.write(root.resolve(file), data));
      case 4 ->
          new Operation(
              "append " + range, root -> Files.write(root.resolve(file), data, CREATE, APPEND));
      default -> new Operation("read " + range, root -> read(root.resolve(file), offset));
    };
  }

  private Operation onNames(String one, String other) {
    int mode = random.nextInt(0x200);
    String xattr = "user:" + name();
    String both = one + " " + other;
    return switch (random.nextInt(14)) {
      case 0, 1 -> new Operation("mkdir " + one, root -> Files.createDirectory(root.resolve(one)));
      case 2, 3, 4 ->
          new Operation("remove " + one, root -> Files.deleteIfExists(root.resolve(one)));
      case 5, 6 ->
          new Operation(
              "rename " + both,
              root -> Files.move(root.resolve(one), root.resolve(other), ATOMIC_MOVE));
      case 7 ->
          new Operation(
              "link " + both, root -> Files.createLink(root.resolve(one), root.resolve(other)));
      case 8 ->
          new Operation(
              "symlink " + both,
              root -> Files.createSymbolicLink(root.resolve(one), Path.of(other)));
      case 9 ->
          new Operation(
              "chmod " + one, root -> Files.setAttribute(root.resolve(one), "unix:mode", mode));
      case 10 ->
          new Operation(
              "setxattr " + one,
              root -> Files.setAttribute(root.resolve(one), xattr, both.getBytes(UTF_8)));
      case 11 -> new Operation("xattrs " + one, root -> Trees.xattrs(root.resolve(one)));
      case 12 ->
          new Operation("list above " + one, root -> Trees.names(root.resolve(one).getParent()));
      default -> new Operation("stat " + one, root -> Trees.attributes(root.resolve(one)));
    };
  }

  private static long write(Path file, long offset, byte[] data) throws IOException {
    try (var open = new RandomAccessFile(file.toFile(), "rw")) {
      open.seek(offset);
      open.write(data);
      return open.length();
    }
  }

  private static long truncate(Path file, long length) throws IOException {
    try (var open = new RandomAccessFile(file.toFile(), "rw")) {
      open.setLength(length);
      return open.length();
    }
  }

  private static String read(Path file, long offset) throws IOException {
    try (var open = new RandomAccessFile(file.toFile(), "r")) {
      byte[] data = new byte[200_000];
      open.seek(offset);
      return "%d bytes of %d, hash %d"
          .formatted(open.read(data), open.length(), Arrays.hashCode(data));
    }
  }

  private byte[] data() {
    return Trees.randomBytes(random.nextLong(), 1 + random.nextInt(1 << random.nextInt(4, 18)));
  }

  private String path() {
    return switch (random.nextInt(6)) {
      case 0, 1, 2 -> name();
      case 3, 4 -> name() + "/" + name();
      default -> name() + "/" + name() + "/" + name();
    };
  }

  private String name() {
    return NAMES.get(random.nextInt(NAMES.size()));
  }
}
