package io.jfscsi.core.cache;

import java.io.IOException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.function.BiConsumer;

/** A tree of block files, each at the path of its object's key. */
record BlockFolder(Path root, boolean hashPrefix) {
  private static final long LEFTOVER_MILLIS = 60_000;

  Path path(Block block) {
    return root.resolve(block.key(hashPrefix));
  }

  /** Visits the blocks, and removes what a crash left half written. */
  void scan(BiConsumer<Block, BasicFileAttributes> visitor) throws IOException {
    Files.walkFileTree(
        root.resolve("chunks"),
        new SimpleFileVisitor<>() {
          @Override
          public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
            String name = file.toString();
            if (name.endsWith(CacheFile.TEMPORARY)) {
              if (System.currentTimeMillis() - attributes.lastModifiedTime().toMillis()
                  > LEFTOVER_MILLIS) {
                CacheFile.delete(file);
              }
            } else if (Block.parse(name) instanceof Block block && file.equals(path(block))) {
              visitor.accept(block, attributes);
            }
            return Thread.currentThread().isInterrupted()
                ? FileVisitResult.TERMINATE
                : FileVisitResult.CONTINUE;
          }

          @Override
          public FileVisitResult visitFileFailed(Path file, IOException e) throws IOException {
            if (e instanceof NoSuchFileException) {
              return FileVisitResult.CONTINUE;
            }
            throw e;
          }
        });
  }
}
