package io.jfscsi.core.linux;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.ValueLayout;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;

/** Makes and ends FUSE mounts. No call here sends a request to the file system. */
public final class FuseMounts {
  /** The type that JuiceFS's mounts have, by which its commands and its driver know them. */
  public static final String SUBTYPE = "juicefs";

  private static final int ENOTCONN = 107;
  private static final int MNT_DETACH = 2;
  private static final int UMOUNT_NOFOLLOW = 8;
  private static final Map<String, Integer> FLAGS =
      Map.of(
          "ro",
          1,
          "nosuid",
          2,
          "nodev",
          4,
          "noexec",
          8,
          "sync",
          16,
          "dirsync",
          128,
          "noatime",
          1024,
          "nodiratime",
          2048,
          "relatime",
          1 << 21,
          "strictatime",
          1 << 24);

  private FuseMounts() {}

  /**
   * Mounts, and returns the device's descriptor. Requests wait until somebody serves it. Without
   * root this takes {@code fusermount3}.
   *
   * @param options flags such as {@code ro} and {@code nosuid}, and FUSE's own, such as {@code
   *     allow_other} and {@code default_permissions}
   */
  public static int mount(Path point, String source, List<String> options) throws IOException {
    if (Libc.GETEUID.call() != 0) {
      return mountAsUser(point, source, options);
    }
    try (Arena arena = Arena.ofConfined()) {
      int device =
          Libc.OPEN.require(
              "cannot open /dev/fuse",
              arena.allocateFrom("/dev/fuse").address(),
              Libc.O_RDWR | Libc.O_CLOEXEC);
      var data =
          new StringJoiner(",")
              .add("fd=" + device + ",rootmode=40000,user_id=0,group_id=" + Libc.GETEGID.call());
      options.stream().filter(option -> !FLAGS.containsKey(option)).forEach(data::add);
      long flags =
          options.stream().distinct().mapToLong(option -> FLAGS.getOrDefault(option, 0)).sum();
      int result =
          Libc.MOUNT.call(
              arena.allocateFrom(source).address(),
              arena.allocateFrom(point.toString()).address(),
              arena.allocateFrom("fuse." + SUBTYPE).address(),
              flags,
              arena.allocateFrom(data.toString()).address());
      if (result < 0) {
        Libc.CLOSE.call(device);
        throw new SystemException("cannot mount at " + point, -result);
      }
      return device;
    }
  }

  private static int mountAsUser(Path point, String source, List<String> options)
      throws IOException {
    var all =
        new StringJoiner(",")
            .add("subtype=" + SUBTYPE)
            .add("fsname=" + source.replaceAll("[,\\\\]", "\\\\$0"));
    options.forEach(all::add);
    ChildProcess helper =
        ChildProcess.start(
            List.of("fusermount3", "-o", all.toString(), "--", point.toString()),
            Map.of("_FUSE_COMMFD", Integer.toString(ChildProcess.SOCKET)));
    try (UnixSocket socket = helper.socket()) {
      UnixSocket.Message message = socket.receive();
      if (helper.await() != 0 || message == null || message.descriptors().isEmpty()) {
        String cause =
            Files.isWritable(Path.of("/dev/fuse")) ? "" : ": this user may not open /dev/fuse";
        throw new IOException("fusermount3 could not mount at " + point + cause);
      }
      return message.descriptors().getFirst();
    }
  }

  /** Whether the kernel still has a file system on this device. */
  public static boolean isConnected(int device) {
    try (Arena arena = Arena.ofConfined()) {
      // With no events asked for, only the end of the connection is reported.
      return Libc.POLL.call(arena.allocateFrom(ValueLayout.JAVA_INT, device, 0).address(), 1, 0)
          == 0;
    }
  }

  /**
   * Whether a mount has lost its client for good. Unlike the other calls, this waits for a live one
   * to answer.
   */
  public static boolean isDead(Path point) {
    try (Arena arena = Arena.ofConfined()) {
      return Libc.STATVFS.call(
              arena.allocateFrom(point.toString()).address(), arena.allocate(256, 8).address())
          == -ENOTCONN;
    }
  }

  /** Unmounts any kind of mount. A lazy unmount succeeds while files are still open. */
  public static void unmount(Path point, boolean lazy) throws IOException {
    if (Libc.GETEUID.call() != 0) {
      ChildProcess helper =
          ChildProcess.start(
              List.of("fusermount3", lazy ? "-uz" : "-u", "--", point.toString()), Map.of());
      helper.socket().close();
      if (helper.await() != 0) {
        throw new IOException("fusermount3 could not unmount " + point);
      }
      return;
    }
    try (Arena arena = Arena.ofConfined()) {
      Libc.UMOUNT2.require(
          "cannot unmount " + point,
          arena.allocateFrom(point.toString()).address(),
          UMOUNT_NOFOLLOW | (lazy ? MNT_DETACH : 0));
    }
  }

  /**
   * Lets the kernel read 4 MiB ahead. INIT lowers this, so call it afterwards. Needs root and a
   * writable /sys.
   */
  public static void widenReadahead(MountTable.Mount mount) throws IOException {
    Files.writeString(Path.of("/sys/class/bdi", mount.device(), "read_ahead_kb"), "4096");
  }
}
