package io.jfscsi.mount.process;

import io.jfscsi.core.FsException;
import io.jfscsi.core.handover.Signal;
import io.jfscsi.core.linux.ChildProcess;
import io.jfscsi.core.threads.Workers;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import org.jspecify.annotations.Nullable;

/**
 * A supervisor's handle on one worker. The worker counts as gone when its socket closes: a killed
 * process may keep a thread in the kernel until its successor answers.
 */
final class WorkerProcess {
  private final ChildProcess process;
  private final Link link;
  private final BlockingQueue<Optional<Signal>> answers = new LinkedBlockingQueue<>();
  private final CompletableFuture<Boolean> gone = new CompletableFuture<>();
  private final CompletableFuture<Integer> status = new CompletableFuture<>();

  WorkerProcess() throws IOException {
    MemoryPlan memory = MemoryPlan.ofThisProcess();
    process =
        ChildProcess.start(
            List.of(
                System.getProperty("jfs.launcher"),
                "worker",
                "-Xmx" + memory.heapBytes(),
                "-XX:MaxDirectMemorySize=" + memory.limitBytes(),
                "io.jfscsi.mount.process.Worker",
                Long.toString(memory.limitBytes())),
            memory.workerEnvironment());
    link = new Link(process.socket());
    Thread.ofPlatform().daemon().name("worker").start(this::listen);
  }

  private void listen() {
    boolean finished = false;
    try {
      for (Link.Received message = link.receive(); message != null; message = link.receive()) {
        if (message.signal().type() == Signal.Type.IDLE) {
          finished = true;
        } else {
          answers.add(Optional.of(message.signal()));
        }
      }
    } catch (IOException e) {
      process.kill();
    }
    answers.add(Optional.empty());
    gone.complete(finished);
    synchronized (this) {
      link.close();
    }
    try {
      status.complete(process.await());
    } catch (IOException e) {
      status.complete(-1);
    }
  }

  /** Returns the answer, or null if the worker has gone. */
  synchronized @Nullable Signal ask(Signal request, int... descriptors) throws FsException {
    try {
      if (gone.isDone()) {
        return null;
      }
      link.send(request, descriptors);
      Signal answer = answers.take().orElse(null);
      if (answer != null && answer.type() == Signal.Type.FAILED) {
        throw answer.failure();
      }
      return answer;
    } catch (IOException e) {
      return null;
    } catch (InterruptedException e) {
      throw Workers.interrupted();
    }
  }

  /** Completes when the worker has gone, with whether it had finished the mount. */
  CompletableFuture<Boolean> gone() {
    return gone;
  }

  /** The exit status, as a shell shows it. */
  CompletableFuture<Integer> status() {
    return status;
  }

  /** Returns once the worker can do no more. */
  void kill() {
    if (!gone.isDone()) {
      process.kill();
    }
    gone.join();
  }
}
