package io.jfscsi.csi.common.rpc;

import io.grpc.Status;
import io.grpc.StatusException;
import io.jfscsi.core.FsException;
import java.io.IOException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Allows one call at a time for each key. A second one gets ABORTED, and its sender retries. */
public final class BusyGuard {
  private final Set<String> busy = ConcurrentHashMap.newKeySet();

  public <T> T run(String key, Calls.Body<T> body)
      throws StatusException, FsException, IOException, InterruptedException {
    if (!busy.add(key)) {
      throw Calls.failure(Status.ABORTED, "an earlier call for " + key + " is still running");
    }
    try {
      return body.run();
    } finally {
      busy.remove(key);
    }
  }
}
