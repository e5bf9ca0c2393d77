package io.jfscsi.core.store.s3;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.jfscsi.core.store.Tier;
import io.jfscsi.core.store.http.Request;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import software.amazon.awssdk.utils.Md5Utils;
import software.amazon.awssdk.utils.http.SdkHttpUtils;

/** One request of the S3 API while it is being put together. An empty key names the bucket. */
final class S3Call {
  final String method;
  final String key;
  final Map<String, String> headers = new HashMap<>();
  final Map<String, String> query = new HashMap<>();
  MemorySegment body = Request.NO_BODY;

  S3Call(String method, String key) {
    this.method = method;
    this.key = key;
  }

  S3Call header(String name, String value) {
    if (!value.isEmpty()) {
      headers.put(name, value);
    }
    return this;
  }

  S3Call query(String name, Object value) {
    query.put(name, value.toString());
    return this;
  }

  S3Call body(MemorySegment data) {
    body = data;
    return this;
  }

  /** With Content-MD5, which every store takes and some insist on. */
  S3Call xml(String root, String content) {
    String start = "<" + root + " xmlns=\"http://s3.amazonaws.com/doc/2006-03-01/\">";
    byte[] bytes = (start + content + "</" + root + ">").getBytes(UTF_8);
    return header("Content-Type", "application/xml").body(MemorySegment.ofArray(bytes)).withMd5();
  }

  S3Call withMd5() {
    byte[] digest = Md5Utils.computeMD5Hash(body.toArray(ValueLayout.JAVA_BYTE));
    return header("Content-MD5", Base64.getEncoder().encodeToString(digest));
  }

  S3Call tier(Tier tier) {
    String[] tag = tier.tag().split("=", 2);
    if (tag.length == 2) {
      header(
          "x-amz-tagging", SdkHttpUtils.urlEncode(tag[0]) + "=" + SdkHttpUtils.urlEncode(tag[1]));
    }
    return header("x-amz-storage-class", tier.storageClass());
  }

  boolean reads() {
    return method.equals("GET") || method.equals("HEAD");
  }
}
