package io.jfscsi.core.meta.redis;

import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Watcher;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Has the server report other clients' changes to the inodes and directories that this client has
 * touched. Keys are opted in one by one: Redis before 7.2 would otherwise track all keys of a
 * script, the volume's totals too, and report every commit to every client.
 */
final class Tracking {
  private static final Logger LOG = LoggerFactory.getLogger(Tracking.class);
  private static final Command TRACK_NEXT = Command.of("CLIENT", "CACHING", "yes");
  private static final Command MULTI = Command.of("MULTI");
  private static final Command EXEC = Command.of("EXEC");
  private static final List<Command> PING = List.of(Command.of("PING"));

  /** A cached answer is as old as the last probe, so this is half of the default timeouts. */
  private static final Duration PROBE_PERIOD = Duration.ofMillis(500);

  private static final Duration PROBE_DEADLINE = Duration.ofSeconds(3);

  private final Link link;
  private final Layout layout;
  private final AtomicReference<@Nullable Watcher> watcher = new AtomicReference<>();
  private volatile @Nullable Wire tracked;

  Tracking(Link link, Layout layout) {
    this.link = link;
    this.layout = layout;
  }

  void start(Watcher target) {
    if (!watcher.compareAndSet(null, target)) {
      throw new IllegalStateException("an engine reports to one watcher");
    }
    Subscription.start("follow other clients' changes", link, server -> follow(server, target));
  }

  /** Sends reads whose keys are to be tracked. */
  List<Reply> read(List<Command> commands) throws FsException {
    return link.run((wire, _) -> {
      if (!wire.equals(tracked)) {
        return link.exchange(wire, commands);
      }
      var batch = new ArrayList<Command>(2 * commands.size());
      var places = new ArrayList<Integer>(commands.size());
      for (Command command : commands) {
        boolean repeated = !places.isEmpty() && command.equals(commands.getFirst());
        if (!repeated && namesInodeOrDirectory(command)) {
          batch.add(TRACK_NEXT);
        }
        places.add(batch.size());
        batch.add(command);
      }
      return places.stream().map(link.exchange(wire, batch)::get).toList();
    });
  }

  private boolean namesInodeOrDirectory(Command command) {
    for (Object argument : command.arguments()) {
      if (argument instanceof String key && layout.isInodeOrDirectory(key)) {
        return true;
      }
    }
    return false;
  }

  /** Calls a script, and in the same instant tracks those keys, which its writes would untrack. */
  Reply call(Wire wire, Command script, Collection<String> keys) throws IOException {
    if (wire.equals(tracked) && !keys.isEmpty()) {
      List<Reply> results =
          wire.exchange(
                  List.of(
                      MULTI, script, TRACK_NEXT, new Command("EXISTS", List.copyOf(keys)), EXEC))
              .getLast()
              .list();
      if (!results.isEmpty()) {
        return results.getFirst();
      }
      // A full server refuses every transaction, though not every script.
      Reply reply = wire.exchange(List.of(script)).getFirst();
      report(keys);
      return reply;
    }
    return wire.exchange(List.of(script)).getFirst();
  }

  /** Tells the watcher, if there is one, that these keys may have changed. */
  void report(Collection<String> keys) {
    Watcher target = watcher.get();
    for (String key : keys) {
      if (target != null && layout.isInodeOrDirectory(key)) {
        long inode = Long.parseUnsignedLong(key, layout.prefix().length() + 1, key.length(), 10);
        if (key.charAt(layout.prefix().length()) == 'i') {
          target.inodeChanged(inode);
        } else {
          target.entriesChanged(inode);
        }
      }
    }
  }

  private void follow(Dialer.Server server, Watcher target) throws IOException, FsException {
    try (Wire subscriber = link.dialer().another(server)) {
      String refusal = enable(server, subscriber);
      if (!refusal.isEmpty()) {
        if (Link.PASSING.matcher(refusal).matches()) {
          throw new IOException(refusal);
        }
        LOG.info("Redis does not report changes, so the cache timeouts apply: {}", refusal);
        server.wire().awaitClosed();
        return;
      }
      var pongs = new Semaphore(0);
      Thread.ofPlatform()
          .daemon()
          .name("probe Redis")
          .start(() -> probe(server.wire(), subscriber, pongs, target));
      tracked = server.wire();
      target.trusted();
      while (subscriber.isOpen()) {
        List<Reply> message = subscriber.receive().list();
        if (message.size() == 2) {
          pongs.release();
        } else if (message.size() == 3 && !message.getLast().isAbsent()) {
          report(message.getLast().list().stream().map(Reply::text).toList());
        } else {
          // A database was flushed, or the server is in trouble.
          return;
        }
      }
    } finally {
      target.doubted();
      tracked = null;
    }
  }

  private static String enable(Dialer.Server server, Wire subscriber) throws IOException {
    Reply id = subscriber.exchange(List.of(Command.of("CLIENT", "ID"))).getFirst();
    String refusal =
        id.error().isEmpty()
            ? Subscription.subscribe(subscriber, "__redis__:invalidate", server)
            : id.error();
    return refusal.isEmpty()
        ? server
            .wire()
            .exchange(
                List.of(
                    Command.of(
                        "CLIENT", "TRACKING", "on", "REDIRECT", id.number(), "OPTIN", "NOLOOP")))
            .getFirst()
            .error()
        : refusal;
  }

  /**
   * Reports stop without a word when either connection dies. A pong on both shows that they had not
   * when the probe began, and comes after every earlier report.
   */
  private static void probe(Wire commands, Wire subscriber, Semaphore pongs, Watcher target) {
    try (subscriber) {
      while (subscriber.isOpen()) {
        Thread.sleep(PROBE_PERIOD);
        long began = System.nanoTime();
        Future<?> deadline = subscriber.closeAfter(PROBE_DEADLINE);
        commands.exchange(PING);
        subscriber.post(PING);
        if (!pongs.tryAcquire(PROBE_DEADLINE.toNanos(), TimeUnit.NANOSECONDS)) {
          return;
        }
        deadline.cancel(false);
        target.reportedUpTo(began);
      }
    } catch (IOException | InterruptedException e) {
      LOG.debug("a probe failed: {}", e.getMessage());
    }
  }
}
