package io.jfscsi.core.store.s3;

import io.jfscsi.core.Confinement;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import java.io.IOException;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.auth.credentials.DefaultCredentialsProvider;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.http.SdkHttpMethod;
import software.amazon.awssdk.http.SdkHttpRequest;
import software.amazon.awssdk.http.auth.aws.signer.AwsV4HttpSigner;
import software.amazon.awssdk.identity.spi.AwsCredentialsIdentity;
import software.amazon.awssdk.identity.spi.AwsSessionCredentialsIdentity;

/** Signs requests with the setting's keys, or else with those of the AWS credential chain. */
final class S3Signer {
  private final String accessKey;
  private final String secretKey;
  private final String token;
  private final Map<String, String> environment;
  private @Nullable DefaultCredentialsProvider chain;
  private volatile boolean chainHasWorked;

  private S3Signer(
      String accessKey, String secretKey, String token, Map<String, String> environment) {
    this.environment = environment;
    // A key that was saved with `echo` ends in a newline.
    this.accessKey = accessKey.strip();
    this.secretKey = secretKey.strip();
    this.token = token.strip();
  }

  static S3Signer of(boolean minio, Setting setting, Map<String, String> environment)
      throws FsException {
    var signer =
        new S3Signer(
            setting.text("AccessKey"),
            setting.text("SecretKey"),
            setting.text("SessionToken"),
            environment);
    if (minio) {
      signer =
          new S3Signer(
              signer.accessKey.isEmpty()
                  ? environment.getOrDefault("MINIO_ACCESS_KEY", "")
                  : signer.accessKey,
              signer.secretKey.isEmpty()
                  ? environment.getOrDefault("MINIO_SECRET_KEY", "")
                  : signer.secretKey,
              signer.token,
              environment);
    }
    // The chain sees only the process's own environment, and a mount pod's arrives otherwise.
    if (signer.accessKey.isEmpty()) {
      signer =
          new S3Signer(
              environment.getOrDefault("AWS_ACCESS_KEY_ID", ""),
              environment.getOrDefault("AWS_SECRET_ACCESS_KEY", ""),
              environment.getOrDefault("AWS_SESSION_TOKEN", ""),
              environment);
    }
    if (!signer.accessKey.isEmpty() && !signer.isAnonymous() && signer.secretKey.isEmpty()) {
      throw new FsException(Errno.EINVAL, "the bucket's access key comes without a secret key");
    } else if (!(signer.accessKey + signer.token).matches("[ -~]*")) {
      throw new FsException(
          Errno.EINVAL,
          "the bucket's access key or session token holds a line break or a character outside ASCII");
    }
    return signer;
  }

  SdkHttpRequest sign(SdkHttpRequest request, String region) throws IOException, FsException {
    return isAnonymous() ? request : Sdk.sign(request, identity(), region);
  }

  /** Loads the signer's classes, so that the first real request does not wait for that. */
  static void rehearse() {
    SdkHttpRequest request =
        SdkHttpRequest.builder()
            .method(SdkHttpMethod.GET)
            .protocol("http")
            .host("localhost")
            .build();
    Sdk.sign(request, AwsCredentialsIdentity.create("none", "none"), "none");
  }

  private boolean isAnonymous() {
    return accessKey.equals("anonymous");
  }

  private AwsCredentialsIdentity identity() throws IOException, FsException {
    if (!accessKey.isEmpty()) {
      return token.isEmpty()
          ? AwsCredentialsIdentity.create(accessKey, secretKey)
          : AwsSessionCredentialsIdentity.create(accessKey, secretKey, token);
    }
    Confinement.refuse(environment, "the bucket has no access key, and a cloud role");
    try {
      AwsCredentialsIdentity found = chain().resolveCredentials();
      chainHasWorked = true;
      return found;
    } catch (SdkException e) {
      if (chainHasWorked) {
        throw new IOException("the AWS credential chain cannot renew its credentials", e);
      }
      throw new FsException(
          Errno.EACCES, "the bucket has no access key, and the AWS credential chain finds none", e);
    }
  }

  private synchronized DefaultCredentialsProvider chain() {
    if (chain == null) {
      chain = DefaultCredentialsProvider.builder().asyncCredentialUpdateEnabled(true).build();
    }
    return chain;
  }

  synchronized void close() {
    if (chain != null) {
      chain.close();
    }
  }

  /** A class of its own, so that opening a store does not load the SDK. */
  private static final class Sdk {
    private static final AwsV4HttpSigner SIGNER = AwsV4HttpSigner.create();

    static SdkHttpRequest sign(
        SdkHttpRequest request, AwsCredentialsIdentity identity, String region) {
      return SIGNER
          .sign(signing ->
              signing
                  .identity(identity)
                  .request(request)
                  .putProperty(AwsV4HttpSigner.SERVICE_SIGNING_NAME, "s3")
                  .putProperty(AwsV4HttpSigner.REGION_NAME, region)
                  .putProperty(AwsV4HttpSigner.PAYLOAD_SIGNING_ENABLED, false)
                  .putProperty(AwsV4HttpSigner.DOUBLE_URL_ENCODE, false)
                  .putProperty(AwsV4HttpSigner.NORMALIZE_PATH, false))
          .request();
    }
  }
}
