package io.jfscsi.core.store.s3;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import java.io.IOException;
import java.util.Set;

/** An answer of the store that another attempt would not change. */
final class S3Refusal extends FsException {
  private static final long serialVersionUID = 1;
  private static final Set<String> PASSING =
      Set.of(
          "SlowDown",
          "InternalError",
          "RequestTimeout",
          "IncompleteBody",
          "BadDigest",
          "OperationAborted",
          "ServiceUnavailable",
          "ExpiredToken");
  private static final Set<String> FULL =
      Set.of("XMinioStorageFull", "XMinioAdminBucketQuotaExceeded", "QuotaExceeded");

  final int status;
  final String code;

  private S3Refusal(Errno errno, String message, int status, String code) {
    super(errno, message);
    this.status = status;
    this.code = code;
  }

  /** Returns the refusal that an error answer is, or throws if the error may pass. */
  static S3Refusal of(String request, int status, S3Xml error) throws IOException {
    String code = oneLine(error.text("Code"));
    String message = oneLine(error.text("Message"));
    String answer =
        "HTTP "
            + status
            + (code.isEmpty() ? "" : " " + code)
            + (message.isEmpty() ? "" : " (" + message + ")");
    Errno errno;
    if (status == 507 || FULL.contains(code)) {
      errno = Errno.ENOSPC;
    } else if ((status >= 500 && status != 501)
        || status == 408
        || status == 429
        || status == 307
        || PASSING.contains(code)) {
      throw new IOException(answer);
    } else if (code.equals("InvalidObjectState") || status == 416) {
      errno = Errno.EIO;
    } else {
      errno =
          switch (status) {
            case 401, 403 -> Errno.EACCES;
            case 404 -> Errno.ENOENT;
            case 405, 501 -> Errno.ENOTSUP;
            default -> Errno.EINVAL;
          };
    }
    String cause =
        switch (code) {
          case "SignatureDoesNotMatch" -> "the store rejects the secret key: ";
          case "InvalidAccessKeyId" -> "the store does not know the access key: ";
          default -> "";
        };
    return new S3Refusal(errno, cause + request + ": " + answer, status, code);
  }

  private static String oneLine(String text) {
    String line = text.replaceAll("\\p{Cntrl}+", " ").strip();
    return line.substring(0, Math.min(line.length(), 200));
  }
}
