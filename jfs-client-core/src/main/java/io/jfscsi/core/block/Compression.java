package io.jfscsi.core.block;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdException;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import java.nio.ByteBuffer;
import java.util.Locale;
import net.jpountz.lz4.LZ4Exception;
import net.jpountz.lz4.LZ4Factory;
import org.jspecify.annotations.Nullable;

/** How a volume packs its blocks. Both codecs work on off-heap memory only. */
enum Compression {
  /** One raw LZ4 block, with no frame. */
  LZ4 {
    @Override
    int bound(int size) {
      return size + size / 255 + 16;
    }

    @Override
    int pack(ByteBuffer plain, ByteBuffer into) {
      return LZ4Factory.fastestInstance()
          .fastCompressor()
          .compress(plain, 0, plain.limit(), into, 0, into.limit());
    }

    @Override
    int unpack(ByteBuffer packed, ByteBuffer into) {
      try {
        return LZ4Factory.fastestInstance()
            .safeDecompressor()
            .decompress(packed, 0, packed.limit(), into, 0, into.limit());
      } catch (LZ4Exception e) {
        return -1;
      }
    }
  },
  /** One frame whose header has the content's size. */
  ZSTD {
    @Override
    int bound(int size) {
      return (int) Zstd.compressBound(size);
    }

    @Override
    int pack(ByteBuffer plain, ByteBuffer into) {
      return Zstd.compress(into, plain, 1);
    }

    @Override
    int unpack(ByteBuffer packed, ByteBuffer into) {
      try {
        return Zstd.decompress(into, packed);
      } catch (ZstdException e) {
        return -1;
      }
    }
  };

  /** Null for a volume that does not compress. */
  static @Nullable Compression of(Setting setting) throws FsException {
    String name = setting.text("Compression");
    return switch (name.toLowerCase(Locale.ROOT)) {
      case "", "none" -> null;
      case "lz4" -> LZ4;
      case "zstd" -> ZSTD;
      default ->
          throw new FsException(Errno.ENOTSUP, "compression '" + name + "' is not supported");
    };
  }

  abstract int bound(int size);

  abstract int pack(ByteBuffer plain, ByteBuffer into);

  /** Returns the plain size, or -1 if the bytes are damaged. */
  abstract int unpack(ByteBuffer packed, ByteBuffer into);
}
