package io.jfscsi.core.store;

import io.jfscsi.core.Confinement;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.store.s3.S3Bucket;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Opens a volume's bucket, or one for each of its shards. */
final class Buckets {
  private static final Pattern SHARD_VERB = Pattern.compile("%(0[1-9])?d");

  private Buckets() {}

  static List<Bucket> open(Setting setting, StoreOptions options) throws FsException {
    List<Bucket> shards = new ArrayList<>();
    for (String url : shardUrls(setting.text("Bucket").strip(), setting.number("Shards"))) {
      shards.add(bucket(setting, url, options));
    }
    return List.copyOf(shards);
  }

  private static Bucket bucket(Setting setting, String url, StoreOptions options)
      throws FsException {
    if (url.isEmpty()) {
      throw new FsException(Errno.EINVAL, "no bucket is given");
    }
    String storage = setting.text("Storage").strip().toLowerCase(Locale.ROOT);
    return switch (storage) {
      case "s3", "minio" -> S3Bucket.open(storage.equals("minio"), url, setting, options);
      case "file" -> {
        if (url.contains("://") && !url.startsWith("file://")) {
          throw new FsException(
              Errno.EINVAL,
              "storage 'file' needs a directory; for a URL use storage 's3' or 'minio'");
        }
        Confinement.refuse(options.environment(), "storage 'file'");
        yield new FileBucket(Path.of(url.replaceFirst("^file://", "")));
      }
      default ->
          throw new FsException(
              Errno.ENOTSUP,
              "storage '"
                  + storage
                  + "' is not supported: use s3 (for any store with the S3 API), minio or file");
    };
  }

  private static List<String> shardUrls(String pattern, long count) throws FsException {
    if (count <= 1) {
      return List.of(pattern);
    }
    Matcher verb = SHARD_VERB.matcher(pattern);
    if (count > 256 || !verb.find()) {
      throw new FsException(
          Errno.EINVAL,
          "shards need %s in the bucket, and there may be at most 256".formatted("%d"));
    }
    String number = verb.group();
    List<String> urls = new ArrayList<>();
    for (int shard = 0; shard < count; shard++) {
      urls.add(verb.replaceFirst(String.format(Locale.ROOT, number, shard)));
    }
    return urls;
  }
}
