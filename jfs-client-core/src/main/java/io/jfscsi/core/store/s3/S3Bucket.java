package io.jfscsi.core.store.s3;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.store.Bucket;
import io.jfscsi.core.store.ObjectInfo;
import io.jfscsi.core.store.ObjectPage;
import io.jfscsi.core.store.Segments;
import io.jfscsi.core.store.StoreOptions;
import io.jfscsi.core.store.Tier;
import io.jfscsi.core.store.http.Response;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.URLDecoder;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.utils.http.SdkHttpUtils;

/**
 * The S3 API, kept to what every compatible store understands: plain bodies with a length, an
 * unsigned payload, and a checksum in the object's own metadata.
 */
public final class S3Bucket implements Bucket {
  private static final String CHECKSUM = "x-amz-meta-crc32c";

  private final S3Client client;
  private final boolean checksums;
  private volatile boolean wantsMd5;
  private volatile boolean lacksBatchDelete;

  private S3Bucket(S3Client client) {
    this.client = client;
    checksums = !client.endpoint().flag("disable-checksum");
  }

  public static Bucket open(boolean minio, String url, Setting setting, StoreOptions options)
      throws FsException {
    S3Endpoint endpoint = S3Endpoint.parse(minio, url, options.environment());
    S3Signer signer = S3Signer.of(minio, setting, options.environment());
    var client = new S3Client(endpoint, signer, options);
    Thread.ofPlatform().daemon().name("s3-rehearsal").start(client::rehearse);
    return new S3Bucket(client);
  }

  @Override
  public void put(String key, MemorySegment data, Tier tier) throws IOException, FsException {
    store(
        new S3Call("PUT", key)
            .tier(tier)
            .header(CHECKSUM, checksums ? checksum(data) : "")
            .body(data));
  }

  /** Returns the ETag. MD5 is slow, so only a store that refuses a body without it gets one. */
  private String store(S3Call call) throws IOException, FsException {
    for (boolean md5 = wantsMd5; ; md5 = true) {
      try (Response response = client.send(md5 ? call.withMd5() : call)) {
        response.bytes(4096);
        if (md5) {
          wantsMd5 = true;
        }
        return response.header("ETag");
      } catch (S3Refusal e) {
        if (md5 || e.status != 400) {
          throw e;
        }
      }
    }
  }

  @Override
  public int get(String key, MemorySegment into, IntConsumer arrived)
      throws IOException, FsException {
    try (Response response = client.send(new S3Call("GET", key))) {
      int size = response.read(into, arrived);
      if (!response.ended()) {
        throw new FsException(Errno.EIO, "object " + key + " is larger than expected");
      }
      String stored = response.header(CHECKSUM);
      if (checksums && !stored.isEmpty() && !stored.equals(checksum(into.asSlice(0, size)))) {
        throw new DamagedException();
      }
      return size;
    }
  }

  @Override
  public void getRange(String key, long offset, MemorySegment into)
      throws IOException, FsException {
    String range = "bytes=" + offset + "-" + (offset + into.byteSize() - 1);
    try (Response response = client.send(new S3Call("GET", key).header("Range", range))) {
      if (response.status() != 206) {
        // The store ignored the range and sends the object from its start.
        for (long left = offset, count = 1; left > 0 && count > 0; left -= count) {
          count = response.read(into.asSlice(0, Math.min(left, into.byteSize())), arrived -> {});
        }
      } else if (!response.header("Content-Range").startsWith("bytes " + offset + "-")) {
        throw new DamagedException();
      }
      if (response.read(into, arrived -> {}) < into.byteSize()) {
        throw new FsException(Errno.EIO, "object " + key + " is shorter than expected");
      }
    }
  }

  @Override
  public @Nullable ObjectInfo head(String key) throws IOException, FsException {
    try (Response response = client.send(new S3Call("HEAD", key))) {
      return info(
          key,
          response.header("Content-Length"),
          response.header("Last-Modified"),
          DateTimeFormatter.RFC_1123_DATE_TIME,
          response.header("x-amz-storage-class"));
    } catch (S3Refusal e) {
      if (e.status == 404) {
        return null;
      }
      throw e;
    }
  }

  @Override
  public ObjectPage list(String prefix, String cursor, int limit) throws IOException, FsException {
    var call = new S3Call("GET", "").query("list-type", 2).query("encoding-type", "url");
    call.query("prefix", prefix).query("max-keys", Math.min(limit, MAX_BATCH));
    S3Xml page = client.ask(cursor.isEmpty() ? call : call.query("continuation-token", cursor));
    String next = page.text("NextContinuationToken");
    boolean more = Boolean.parseBoolean(page.text("IsTruncated"));
    if (!page.name().startsWith("ListBucket") || (more && next.isEmpty())) {
      throw new FsException(Errno.ENOTSUP, address() + " does not list objects as the S3 API does");
    }
    boolean encoded = page.text("EncodingType").equals("url");
    List<ObjectInfo> objects = new ArrayList<>();
    for (S3Xml object : page.all("Contents")) {
      String key = encoded ? URLDecoder.decode(object.text("Key"), UTF_8) : object.text("Key");
      objects.add(
          info(
              key,
              object.text("Size"),
              object.text("LastModified"),
              DateTimeFormatter.ISO_OFFSET_DATE_TIME,
              object.text("StorageClass")));
    }
    return new ObjectPage(objects, more ? next : null);
  }

  private ObjectInfo info(
      String key, String size, String time, DateTimeFormatter format, String storageClass)
      throws FsException {
    try {
      // An object of unknown age counts as new, which keeps gc from it.
      Instant modified = time.isEmpty() ? Instant.now() : format.parse(time, Instant::from);
      return new ObjectInfo(key, Long.parseLong(size), modified, storageClass);
    } catch (NumberFormatException | DateTimeParseException e) {
      throw new FsException(Errno.EIO, address() + " gives no size or time for " + key, e);
    }
  }

  @Override
  public void delete(List<String> keys) throws IOException, FsException {
    if (keys.size() > 1 && !lacksBatchDelete && deleteBatch(keys)) {
      return;
    }
    for (String key : keys) {
      try {
        client.ask(new S3Call("DELETE", key));
      } catch (S3Refusal e) {
        if (e.status != 404 || e.code.equals("NoSuchBucket")) {
          throw e;
        }
      }
    }
  }

  private boolean deleteBatch(List<String> keys) throws IOException, FsException {
    String objects =
        keys.stream().map(key -> S3Xml.node("Object", S3Xml.leaf("Key", key))).collect(joining());
    S3Xml answer;
    try {
      answer =
          client.ask(
              new S3Call("POST", "")
                  .query("delete", "")
                  .xml("Delete", S3Xml.leaf("Quiet", true) + objects));
    } catch (S3Refusal e) {
      if (e.errno() != Errno.ENOTSUP && e.errno() != Errno.EINVAL) {
        throw e;
      }
      lacksBatchDelete = true;
      return false;
    }
    for (S3Xml error : answer.all("Error")) {
      if (!error.text("Code").equals("NoSuchKey")) {
        int status = error.text("Code").equals("AccessDenied") ? 403 : 400;
        throw S3Refusal.of("DELETE " + address() + "/" + error.text("Key"), status, error);
      }
    }
    return true;
  }

  @Override
  public void copy(String from, String to, Tier tier) throws IOException, FsException {
    String source = client.endpoint().bucket() + "/" + SdkHttpUtils.urlEncodeIgnoreSlashes(from);
    var call = new S3Call("PUT", to).tier(tier).header("x-amz-copy-source", source);
    call.header("x-amz-tagging-directive", tier.tag().isEmpty() ? "" : "REPLACE");
    // S3 refuses a copy onto itself that names no class.
    if (from.equals(to) && tier.storageClass().isEmpty()) {
      call.header("x-amz-storage-class", "STANDARD");
    }
    client.ask(call);
  }

  @Override
  public void restore(String key, int days) throws IOException, FsException {
    try {
      client.ask(
          new S3Call("POST", key)
              .query("restore", "")
              .xml("RestoreRequest", S3Xml.leaf("Days", days)));
    } catch (S3Refusal e) {
      if (!e.code.equals("RestoreAlreadyInProgress")) {
        throw e;
      }
    }
  }

  @Override
  public void create() throws IOException, FsException {
    var call = new S3Call("PUT", "");
    S3Endpoint endpoint = client.endpoint();
    if (endpoint.host().contains(".amazonaws.com") && !endpoint.region().equals("us-east-1")) {
      call.xml("CreateBucketConfiguration", S3Xml.leaf("LocationConstraint", endpoint.region()));
    }
    try {
      client.ask(call);
    } catch (S3Refusal e) {
      // Keys often may use a bucket but not create one.
      if (e.status != 409 && !exists()) {
        throw e;
      }
    }
  }

  private boolean exists() throws IOException, FsException {
    try {
      client.ask(new S3Call("HEAD", ""));
      return true;
    } catch (S3Refusal e) {
      return false;
    }
  }

  @Override
  public Multipart begin(String key, Tier tier) throws IOException, FsException {
    String id =
        client.ask(new S3Call("POST", key).query("uploads", "").tier(tier)).text("UploadId");
    Map<Integer, String> parts = new TreeMap<>();
    return new Multipart() {
      @Override
      public void putPart(int index, long offset, MemorySegment data)
          throws IOException, FsException {
        String tag = store(call("PUT").query("partNumber", index + 1).body(data));
        parts.put(
            index,
            S3Xml.node("Part", S3Xml.leaf("PartNumber", index + 1) + S3Xml.leaf("ETag", tag)));
      }

      @Override
      public void complete() throws IOException, FsException {
        client.ask(call("POST").xml("CompleteMultipartUpload", String.join("", parts.values())));
      }

      @Override
      public void abort() throws IOException, FsException {
        client.ask(call("DELETE"));
      }

      private S3Call call(String method) {
        return new S3Call(method, key).query("uploadId", id);
      }
    };
  }

  @Override
  public String address() {
    return client.endpoint().toString();
  }

  @Override
  public void close() {
    client.close();
  }

  private static String checksum(MemorySegment data) {
    return Integer.toUnsignedString(Segments.crc32c(data));
  }
}
