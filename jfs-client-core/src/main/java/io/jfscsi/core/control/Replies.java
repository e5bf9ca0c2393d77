package io.jfscsi.core.control;

import com.google.gson.FieldNamingPolicy;
import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.annotations.SerializedName;
import java.math.BigInteger;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The JSON answers of the control file. Their fields start with capitals there, and an empty list
 * may be null.
 */
public final class Replies {
  public static final Gson JSON =
      new GsonBuilder().setFieldNamingPolicy(FieldNamingPolicy.UPPER_CAMEL_CASE).create();

  private Replies() {}

  /** With {@code truncated}, the file has more pieces than are listed. */
  public record Info(
      long ino,
      boolean failed,
      String reason,
      Totals summary,
      @Nullable List<String> paths,
      @Nullable List<Piece> chunks,
      @Nullable List<ObjectPiece> objects,
      @SerializedName("PLocks") @Nullable List<Plock> plocks,
      @SerializedName("FLocks") @Nullable List<Flock> flocks,
      @Nullable TierInfo tier,
      boolean truncated) {}

  /** {@code length} sums the files' lengths, {@code size} the space charged. */
  public record Totals(long length, long size, long files, long dirs) {}

  public record Piece(long chunkIndex, long id, int size, int off, int len) {}

  /** A hole has an empty key. */
  public record ObjectPiece(long chunkIndex, String key, int size, int off, int len) {}

  /** Type 0 is a read lock, 1 a write lock. */
  public record Plock(
      long sid, BigInteger owner, int type, long pid, BigInteger start, BigInteger end) {}

  public record Flock(long sid, BigInteger owner, String type) {}

  public record TierInfo(@SerializedName("ID") int id, String storageClass, String tag) {}

  public record Summary(int errno, Tree tree) {}

  /** The entries that were left out are summed under the name "...". */
  public record Tree(
      long inode,
      String path,
      int type,
      long size,
      long files,
      long dirs,
      @Nullable List<Tree> children) {}

  public record Cached(
      long fileCount,
      long sliceCount,
      long totalBytes,
      long missBytes,
      @Nullable Map<String, Long> locations) {}

  public static <T> List<T> orEmpty(@Nullable List<T> list) {
    return list == null ? List.of() : list;
  }
}
