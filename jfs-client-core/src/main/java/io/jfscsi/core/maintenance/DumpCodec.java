package io.jfscsi.core.maintenance;

import com.github.luben.zstd.ZstdInputStream;
import com.github.luben.zstd.ZstdOutputStream;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.HexFormat;
import java.util.Locale;
import java.util.zip.Deflater;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;

/** The compression around a dump. */
public enum DumpCodec {
  PLAIN,
  GZIP,
  ZSTD;

  private static final int BUFFER_BYTES = 64 << 10;

  public static DumpCodec forFileName(String name) {
    String lower = name.toLowerCase(Locale.ROOT);
    return lower.endsWith(".gz")
        ? GZIP
        : lower.endsWith(".zstd") || lower.endsWith(".zst") ? ZSTD : PLAIN;
  }

  /** Closing the result completes the data and closes the stream. */
  public OutputStream compress(OutputStream out) throws IOException {
    return switch (this) {
      case PLAIN -> out;
      case GZIP ->
          new GZIPOutputStream(out, BUFFER_BYTES) {
            {
              def.setLevel(Deflater.BEST_SPEED);
            }
          };
      case ZSTD -> new ZstdOutputStream(out, 1).setChecksum(true);
    };
  }

  /** Goes by the first bytes, because a pipe has no name and a download may have been unpacked. */
  static InputStream decompress(InputStream stored) throws IOException {
    var in = new BufferedInputStream(stored, BUFFER_BYTES);
    return switch (of(in)) {
      case PLAIN -> in;
      case GZIP -> new GZIPInputStream(in, BUFFER_BYTES);
      case ZSTD -> new ZstdInputStream(in);
    };
  }

  /** What a stream that supports marks begins with. */
  public static DumpCodec of(InputStream in) throws IOException {
    in.mark(4);
    String magic = HexFormat.of().formatHex(in.readNBytes(4));
    in.reset();
    return magic.startsWith("1f8b") ? GZIP : magic.equals("28b52ffd") ? ZSTD : PLAIN;
  }
}
