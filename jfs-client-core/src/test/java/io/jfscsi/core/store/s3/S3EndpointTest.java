package io.jfscsi.core.store.s3;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jfscsi.core.FsException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class S3EndpointTest {
  @ParameterizedTest
  @CsvSource({
    "s3,data.s3.eu-west-1.amazonaws.com,true,data.s3.eu-west-1.amazonaws.com,/key,eu-west-1",
    "s3,https://s3-eu-west-1.amazonaws.com/data,true,data.s3.eu-west-1.amazonaws.com,/key,eu-west-1",
    "s3,https://my.data.s3.amazonaws.com,true,s3.us-east-1.amazonaws.com,/my.data/key,us-east-1",
    "s3,data.s3.cn-north-1.amazonaws.com.cn,true,data.s3.cn-north-1.amazonaws.com.cn,/key,cn-north-1",
    "s3,data,true,data.s3.us-east-1.amazonaws.com,/key,us-east-1",
    "s3,https://data.bucket.vpce-1.s3.us-west-2.vpce.amazonaws.com,true,bucket.vpce-1.s3.us-west-2.vpce.amazonaws.com,/data/key,us-west-2",
    "s3,data.store.example:9000,false,store.example:9000,/data/key,us-east-1",
    "s3,' HTTPS://Store.example/data/ ',true,store.example,/data/key,us-east-1",
    "s3,http://[::1]:9000/data?region=moon-1,false,[::1]:9000,/data/key,moon-1",
    "minio,minio:9000/minio/data,false,minio:9000,/data/key,us-east-1"
  })
  void understandsEachSpelling(
      String storage, String url, boolean https, String authority, String path, String region)
      throws Exception {
    S3Endpoint endpoint = S3Endpoint.parse(storage.equals("minio"), url, Map.of());
    assertThat(
            List.of(
                endpoint.https(), endpoint.authority(), endpoint.path("key"), endpoint.region()))
        .containsExactly(https, authority, path, region);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "http://minio:9000",
        "http://user:hunter2@minio/data",
        "http://minio:99999/data",
        "ftp://minio/data",
        "http://minio/data?region=a/b"
      })
  void refusesWhatNamesNoBucketAndShowsNoPassword(String url) {
    assertThatThrownBy(() -> S3Endpoint.parse(true, url, Map.of()))
        .isInstanceOf(FsException.class)
        .hasMessageNotContaining("hunter2");
  }
}
