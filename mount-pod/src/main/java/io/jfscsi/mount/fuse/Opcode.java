package io.jfscsi.mount.fuse;

import java.util.Arrays;
import java.util.Locale;

/** The requests that we answer, with their numbers in linux/fuse.h. */
enum Opcode {
  UNKNOWN(0),
  LOOKUP(1),
  FORGET(2),
  GETATTR(3),
  SETATTR(4),
  READLINK(5),
  SYMLINK(6),
  MKNOD(8),
  MKDIR(9),
  UNLINK(10),
  RMDIR(11),
  RENAME(12),
  LINK(13),
  OPEN(14),
  READ(15),
  WRITE(16),
  STATFS(17),
  RELEASE(18),
  FSYNC(20),
  SETXATTR(21),
  GETXATTR(22),
  LISTXATTR(23),
  REMOVEXATTR(24),
  FLUSH(25),
  INIT(26),
  OPENDIR(27),
  READDIR(28),
  RELEASEDIR(29),
  GETLK(31),
  SETLK(32),
  SETLKW(33),
  ACCESS(34),
  CREATE(35),
  INTERRUPT(36),
  DESTROY(38),
  IOCTL(39),
  BATCH_FORGET(42),
  FALLOCATE(43),
  READDIRPLUS(44),
  RENAME2(45),
  LSEEK(46),
  COPY_FILE_RANGE(47),
  TMPFILE(51);

  private static final Opcode[] BY_NUMBER = new Opcode[64];

  static {
    Arrays.fill(BY_NUMBER, UNKNOWN);
    for (Opcode opcode : values()) {
      BY_NUMBER[opcode.number] = opcode;
    }
  }

  private final int number;

  Opcode(int number) {
    this.number = number;
  }

  static Opcode of(int number) {
    return number >= 0 && number < BY_NUMBER.length ? BY_NUMBER[number] : UNKNOWN;
  }

  /** The name in the access log, which is JuiceFS's. */
  String logName() {
    return switch (this) {
      case READDIRPLUS -> "readdir";
      case RENAME2 -> "rename";
      case SETLKW -> "setlk";
      default -> name().toLowerCase(Locale.ROOT);
    };
  }
}
