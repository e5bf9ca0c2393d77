package io.jfscsi.core.meta.record;

/** The kinds of inode. */
public enum FileType {
  FILE(1, 0100000),
  DIRECTORY(2, 0040000),
  SYMLINK(3, 0120000),
  FIFO(4, 0010000),
  BLOCK_DEVICE(5, 0060000),
  CHARACTER_DEVICE(6, 0020000),
  SOCKET(7, 0140000);

  private static final FileType[] ALL = values();

  private final int code;
  private final int modeBits;

  FileType(int code, int modeBits) {
    this.code = code;
    this.modeBits = modeBits;
  }

  /** The number in stored records. */
  public int code() {
    return code;
  }

  /** The {@code S_IFMT} bits of {@code st_mode}. */
  public int modeBits() {
    return modeBits;
  }

  public static FileType ofCode(int code) {
    if (code < 1 || code > ALL.length) {
      throw new IllegalArgumentException("unknown file type " + code);
    }
    return ALL[code - 1];
  }

  /** The type in an {@code st_mode}. As in mknod(2), none means a regular file. */
  public static FileType ofMode(int mode) {
    for (FileType type : ALL) {
      if (type.modeBits == (mode & 0170000)) {
        return type;
      }
    }
    return FILE;
  }
}
