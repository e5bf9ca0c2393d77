package io.jfscsi.core.options;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.AtimeMode;
import java.util.List;
import java.util.Set;

/**
 * The options of {@code -o}. Of two opposites, such as {@code ro} and {@code rw}, the later wins.
 *
 * @param items each {@code name} or {@code name=value}
 */
public record FuseOptions(List<String> items) {
  private static final Set<String> SWITCHES =
      Set.of(
          "ro",
          "rw",
          "allow_other",
          "allow_root",
          "writeback_cache",
          "async_dio",
          "debug",
          "nonempty",
          "default_permissions",
          "big_writes",
          "suid",
          "nosuid",
          "dev",
          "nodev",
          "exec",
          "noexec",
          "sync",
          "async",
          "dirsync",
          "atime",
          "noatime",
          "nodiratime",
          "relatime",
          "strictatime");
  private static final Set<String> KERNEL_VALUES =
      Set.of("max_read", "context", "fscontext", "defcontext", "rootcontext");

  static boolean knows(String item) {
    int equals = item.indexOf('=');
    return equals < 0
        ? SWITCHES.contains(item)
        : KERNEL_VALUES.contains(item.substring(0, equals))
            && item.substring(equals + 1).matches("[\\w:.-]+|\"[\\w:.,-]+\"");
  }

  /** Names the option and leaves out its value, which may be a secret. */
  static FsException unknown(String item) {
    return new FsException(
        Errno.EINVAL,
        "unknown mount option '" + item.replaceFirst("(?s)=.*", "").replaceFirst("^-+", "") + "'");
  }

  void validate() throws FsException {
    for (String item : items) {
      if (!knows(item)) {
        throw unknown(item);
      }
    }
  }

  public boolean has(String name) {
    return items.contains(name);
  }

  /** Whether an option is given, and not followed by its opposite. */
  public boolean has(String name, String opposite) {
    return items.lastIndexOf(name) > items.lastIndexOf(opposite);
  }

  public boolean readOnly() {
    return has("ro", "rw");
  }

  public boolean allowOther() {
    return has("allow_other") || has("allow_root");
  }

  public boolean writebackCache() {
    return has("writeback_cache");
  }

  /** The options with a value, which go to the kernel as they are. */
  public List<String> kernelValues() {
    return items.stream().filter(item -> item.contains("=")).toList();
  }

  AtimeMode atimeMode() {
    return has("strictatime", "noatime")
        ? AtimeMode.STRICTATIME
        : has("relatime", "noatime") ? AtimeMode.RELATIME : AtimeMode.NOATIME;
  }
}
