package io.jfscsi.core.cache;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.PatternSyntaxException;
import java.util.stream.StreamSupport;

/** Finds the directories that {@code --cache-dir} names. */
final class CachePaths {
  private CachePaths() {}

  /** A glob stands for the directories that match it. The rest of a path need not exist yet. */
  static List<Path> expand(List<String> patterns) throws FsException {
    Set<Path> all = new LinkedHashSet<>();
    for (String pattern : patterns) {
      List<Path> found = List.of(Path.of("/"));
      for (Path part : Path.of(pattern).toAbsolutePath().normalize()) {
        List<Path> deeper = new ArrayList<>();
        for (Path parent : found) {
          deeper.addAll(children(parent, part.toString()));
        }
        found = deeper;
      }
      if (found.isEmpty()) {
        throw new FsException(Errno.EINVAL, "no cache directory matches " + pattern);
      }
      all.addAll(found);
    }
    return List.copyOf(all);
  }

  private static List<Path> children(Path parent, String name) throws FsException {
    if (!name.matches(".*[*?\\[].*") || Files.isDirectory(parent.resolve(name))) {
      return List.of(parent.resolve(name));
    }
    try (DirectoryStream<Path> matches = Files.newDirectoryStream(parent, name)) {
      return StreamSupport.stream(matches.spliterator(), false)
          .filter(Files::isDirectory)
          .sorted()
          .toList();
    } catch (NoSuchFileException e) {
      return List.of();
    } catch (IOException | PatternSyntaxException e) {
      throw new FsException(
          Errno.EINVAL, "cannot look for cache directories in " + parent.resolve(name), e);
    }
  }
}
