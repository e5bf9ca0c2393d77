package io.jfscsi.core.testing;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.store.ObjectStore;
import io.jfscsi.core.threads.Workers;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/** A real store whose reads and writes are counted, and can be held up or failed. */
public final class WatchedStore {
  public final ObjectStore store;
  public final AtomicInteger requests = new AtomicInteger();
  public final AtomicLong fetchedBytes = new AtomicLong();
  public final Map<String, Integer> tiers = new ConcurrentHashMap<>();
  public volatile boolean down;
  private volatile CountDownLatch gate = new CountDownLatch(0);
  private volatile int failedUpTo;

  public WatchedStore(ObjectStore real) {
    store =
        (ObjectStore)
            Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {ObjectStore.class},
                (_, method, arguments) -> {
                  if (method.getName().matches("get|getRange|put")) {
                    admit(method.getName(), arguments);
                  }
                  try {
                    return method.invoke(real, arguments);
                  } catch (InvocationTargetException e) {
                    throw e.getCause();
                  }
                });
  }

  private void admit(String method, Object[] arguments) throws FsException {
    CountDownLatch waitFor = failedUpTo > 0 ? new CountDownLatch(0) : gate;
    int number = requests.incrementAndGet();
    try {
      waitFor.await();
    } catch (InterruptedException e) {
      throw Workers.interrupted();
    }
    if (down || number <= failedUpTo) {
      throw new FsException(Errno.EIO, "the store is down");
    }
    if (method.equals("put")) {
      tiers.put((String) arguments[0], arguments.length > 2 ? (Integer) arguments[2] : 0);
    } else {
      Arrays.stream(arguments)
          .filter(MemorySegment.class::isInstance)
          .forEach(into -> fetchedBytes.addAndGet(((MemorySegment) into).byteSize()));
    }
  }

  public void hold() {
    gate = new CountDownLatch(1);
  }

  /** The requests that are held now fail on release. Later ones pass them. */
  public void failHeld() {
    failedUpTo = requests.get();
  }

  public void release() {
    gate.countDown();
  }
}
