package io.jfscsi.csi.controller.volumes;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** A directory's path from the root of its file system. No name in it leads upwards. */
public record VolumePath(List<String> names) {
  public static final VolumePath ROOT = new VolumePath(List.of());

  private static final int MAX_NAME_BYTES = 255;

  public VolumePath {
    names = List.copyOf(names);
    if (names.contains("..")) {
      throw new IllegalArgumentException("a path must not contain '..'");
    }
  }

  /** Reads a path as people write it: slashes at the ends, doubled ones and "." mean nothing. */
  public static VolumePath parse(String text) throws FsException {
    List<String> names = new ArrayList<>();
    for (String name : text.strip().split("/", -1)) {
      if (name.equals("..") || name.chars().anyMatch(Character::isISOControl)) {
        throw new FsException(
            Errno.EINVAL,
            "the path '%s' must not contain '..' or control characters"
                .formatted(text.replaceAll("\\p{Cntrl}", "?")));
      }
      if (name.getBytes(UTF_8).length > MAX_NAME_BYTES) {
        throw new FsException(Errno.ENAMETOOLONG, "the name '" + name + "' exceeds 255 bytes");
      }
      if (!name.isEmpty() && !name.equals(".")) {
        names.add(name);
      }
    }
    return new VolumePath(names);
  }

  public VolumePath resolve(VolumePath below) {
    return new VolumePath(Stream.concat(names.stream(), below.names.stream()).toList());
  }

  VolumePath child(String name) {
    return resolve(new VolumePath(List.of(name)));
  }

  VolumePath parent() {
    return new VolumePath(names.subList(0, names.size() - 1));
  }

  String name() {
    return names.getLast();
  }

  public boolean isRoot() {
    return names.isEmpty();
  }

  /** Whether the other path is this one or lies below it. */
  public boolean contains(VolumePath other) {
    return other.names.size() >= names.size() && other.names.subList(0, names.size()).equals(names);
  }

  public boolean overlaps(VolumePath other) {
    return contains(other) || other.contains(this);
  }

  /** Without the leading slash. */
  public String relative() {
    return String.join("/", names);
  }

  @Override
  public String toString() {
    return "/" + relative();
  }
}
