package io.jfscsi.csi.common.rpc;

import io.fabric8.kubernetes.client.KubernetesClientException;
import io.grpc.Status;
import io.grpc.StatusException;
import io.grpc.stub.StreamObserver;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.csi.common.kube.Kube;
import java.io.IOException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns the outcome of a CSI call into its reply. Requests hold secrets and are never logged. */
public final class Calls {
  private static final Logger LOG = LoggerFactory.getLogger(Calls.class);

  /** The work of one call. */
  @FunctionalInterface
  public interface Body<T> {
    T run() throws StatusException, FsException, IOException, InterruptedException;
  }

  private Calls() {}

  public static <T> void reply(StreamObserver<T> observer, Body<T> body) {
    T response;
    try {
      response = body.run();
    } catch (StatusException
        | FsException
        | IOException
        | InterruptedException
        | RuntimeException e) {
      observer.onError(statusOf(e).asException());
      return;
    }
    observer.onNext(response);
    observer.onCompleted();
  }

  /** A failure with the given code and a one-line message. */
  public static StatusException failure(Status code, String message) {
    return code.withDescription(message).asException();
  }

  /** Returns a request's field, which must not be empty. */
  public static String required(String value, String field) throws StatusException {
    if (value.isEmpty()) {
      throw failure(Status.INVALID_ARGUMENT, field + " is required");
    }
    return value;
  }

  private static Status statusOf(Exception failure) {
    return switch (failure) {
      case StatusException e -> e.getStatus();
      case FsException e -> codeOf(e.errno()).withDescription(e.getMessage());
      case KubernetesClientException e ->
          Status.UNAVAILABLE.withDescription("the Kubernetes API failed: " + Kube.describe(e));
      case InterruptedException _ -> Status.ABORTED.withDescription("the driver is stopping");
      case IOException e -> Status.INTERNAL.withDescription(e.getMessage());
      default -> {
        LOG.error("A CSI call failed unexpectedly", failure);
        yield Status.INTERNAL.withDescription(
            "unexpected " + failure.getClass().getSimpleName() + "; see the driver's log");
      }
    };
  }

  private static Status codeOf(Errno errno) {
    return switch (errno) {
      case EINVAL, ENAMETOOLONG, ENOTDIR, ELOOP, ENOTSUP -> Status.INVALID_ARGUMENT;
      case EACCES -> Status.UNAUTHENTICATED;
      case EPERM, EROFS -> Status.PERMISSION_DENIED;
      case ENOENT -> Status.NOT_FOUND;
      case EEXIST -> Status.ALREADY_EXISTS;
      case ENOTEMPTY -> Status.FAILED_PRECONDITION;
      case EFBIG -> Status.OUT_OF_RANGE;
      case ENOSPC, EDQUOT, ENOMEM -> Status.RESOURCE_EXHAUSTED;
      case EAGAIN, EBUSY, EINTR, ESTALE -> Status.ABORTED;
      case EIO -> Status.UNAVAILABLE;
      default -> Status.INTERNAL;
    };
  }
}
