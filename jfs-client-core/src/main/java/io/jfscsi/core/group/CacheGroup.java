package io.jfscsi.core.group;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.cache.Block;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.metrics.Metric;
import io.jfscsi.core.metrics.Metrics;
import io.jfscsi.core.store.http.HttpListener;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One client's part in a cache group. Nothing here fails a read: without an answer, the caller asks
 * the store.
 */
public final class CacheGroup implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(CacheGroup.class);
  private static final Metric.Counter RECEIVED =
      Metrics.counter("remotecache_received_bytes", "Bytes read from the cache group");
  private static final Metric.Counter FALLBACKS =
      Metrics.counter(
          "remotecache_fallbacks",
          "Reads that went to the store because the block's owner did not serve them");
  // Everybody reads everybody's note, so a larger group takes longer rounds.
  private static final int MEMBERS_PER_HEARTBEAT = 50;
  private static final Duration FAREWELL = Duration.ofSeconds(2);

  /** What a member offers. */
  public interface Share {
    /** Reads a block only if this member has a copy. */
    boolean readLocal(Block block, int offset, MemorySegment into) throws FsException;

    /** Reads a block, fetching it if need be. */
    void serve(Block block, int offset, MemorySegment into) throws FsException;

    /** Returns once the block is in this member's cache. */
    void keep(Block block) throws FsException;

    boolean isCached(Block block);

    /** Drops this member's copy. */
    void evict(Block block);

    long sizeBytes();

    /** Stays the same across restarts if the cache's content does. */
    long seat();
  }

  private final GroupOptions options;
  private final Roster roster;
  private final @Nullable HttpListener listener;
  private final @Nullable Member self;
  private final CountDownLatch leaving = new CountDownLatch(1);
  private final Thread heart =
      Thread.ofPlatform().daemon().name("cache-group").unstarted(this::beat);

  private CacheGroup(
      Engine engine, String volumeUuid, GroupOptions options, byte[] keyDigest, Share share)
      throws IOException {
    this.options = options;
    String id = PeerKey.randomHex(8);
    roster =
        new Roster(
            engine,
            volumeUuid,
            options.name(),
            id,
            member -> new Peer(member, volumeUuid, keyDigest, options.timeout()));
    if (options.sharing()) {
      InetAddress address = HostAddress.choose(options.address());
      String secret = PeerKey.randomHex(32);
      listener =
          new HttpListener(
              new InetSocketAddress(address, options.port()),
              new PeerServer(new PeerKey(secret, volumeUuid, keyDigest), share, roster::meet));
      self =
          new Member(
              id,
              HostAddress.text(address),
              listener.port(),
              share.seat(),
              share.sizeBytes(),
              secret);
    } else {
      listener = null;
      self = null;
    }
  }

  /** {@code keyDigest} is {@link ObjectStore#keyDigest}. */
  public static CacheGroup join(
      Engine engine, String volumeUuid, GroupOptions options, byte[] keyDigest, Share share)
      throws FsException {
    CacheGroup group;
    try {
      group = new CacheGroup(engine, volumeUuid, options, keyDigest, share);
    } catch (IOException e) {
      throw new FsException(
          Errno.EINVAL,
          "cannot listen for the cache group (see --group-ip and --group-port): " + e.getMessage(),
          e);
    }
    try {
      group.round();
    } catch (FsException e) {
      group.close();
      throw e;
    }
    group.heart.start();
    group.greet();
    Metrics.gauge(
        "remotecache_members",
        "Members of the cache group that serve blocks and answer",
        group::members);
    LOG.info(
        "Joined cache group {} {}",
        options.name(),
        group.self == null ? "without sharing" : "at " + group.self);
    return group;
  }

  /**
   * The others would hear of this member only in their next round, and fetch its blocks themselves
   * until then.
   */
  private void greet() {
    if (self instanceof Member member) {
      long deadline = System.nanoTime() + options.timeout().toNanos();
      List<Thread> greetings =
          roster.peers().stream()
              .map(peer ->
                  Thread.ofVirtual()
                      .start(() -> peer.ask("/hello/" + member.id(), MemorySegment.NULL)))
              .toList();
      try {
        for (Thread greeting : greetings) {
          var _ = greeting.join(Duration.ofNanos(deadline - System.nanoTime()));
        }
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
    }
  }

  public int members() {
    long now = System.nanoTime();
    return (int) roster.peers().stream().filter(peer -> peer.isAvailable(now)).count()
        + (self == null ? 0 : 1);
  }

  public boolean isSharing() {
    return self != null;
  }

  /** Whether this member is the one to fetch and keep a block. */
  public boolean owns(Block block) {
    return self != null && otherOwner(block) == null;
  }

  /** Returns whether another member filled the segment. */
  public boolean read(Block block, int offset, MemorySegment into) {
    Peer owner = otherOwner(block);
    if (owner == null) {
      return false;
    }
    boolean served = owner.ask("/read/" + block + "/" + offset + "/" + into.byteSize(), into);
    if (served) {
      RECEIVED.add((double) into.byteSize());
    } else {
      FALLBACKS.increment();
    }
    return served;
  }

  /**
   * Looks for a block with those who owned it before this member, and one more, joined. They fetch
   * nothing for it.
   */
  public boolean inherit(Block block, MemorySegment into) {
    long now = System.nanoTime();
    boolean found =
        roster.peers().stream()
            .filter(peer -> peer.isAvailable(now))
            .sorted(Comparator.comparingDouble(peer -> -peer.member().claimOn(block)))
            .limit(2)
            .toList()
            .stream()
            .anyMatch(peer -> peer.ask("/peek/" + block + "/0/" + block.sizeBytes(), into));
    if (found) {
      RECEIVED.add(block.sizeBytes());
    }
    return found;
  }

  /** Returns whether another member now has the block in its cache. */
  public boolean warm(Block block) {
    return askOwner("warm", block);
  }

  /** Whether another member owns the block and has it in its cache. */
  public boolean isWarm(Block block) {
    return askOwner("has", block);
  }

  /** Has the block's owner, if that is another member, drop its copy. */
  public void evict(Block block) {
    askOwner("evict", block);
  }

  private boolean askOwner(String action, Block block) {
    return otherOwner(block) instanceof Peer owner
        && owner.ask("/" + action + "/" + block, MemorySegment.NULL);
  }

  /**
   * A member only ever asks one with a stronger claim than its own, so requests cannot wait in a
   * circle.
   */
  private @Nullable Peer otherOwner(Block block) {
    long now = System.nanoTime();
    Peer owner = null;
    double strongest = self == null ? 0 : self.claimOn(block);
    for (Peer peer : roster.peers()) {
      double claim = peer.isAvailable(now) ? peer.member().claimOn(block) : 0;
      if (claim > strongest) {
        strongest = claim;
        owner = peer;
      }
    }
    return owner;
  }

  private void round() throws FsException {
    if (self != null) {
      roster.announce(self);
    }
    for (String silent : roster.refresh()) {
      if (self != null) {
        roster.erase(silent);
      }
    }
  }

  private void beat() {
    try {
      while (!leaving.await(
          options.heartbeat().toMillis()
              * Math.max(MEMBERS_PER_HEARTBEAT, roster.peers().size())
              / MEMBERS_PER_HEARTBEAT,
          TimeUnit.MILLISECONDS)) {
        try {
          round();
        } catch (FsException e) {
          LOG.warn("The cache group's list of members is not up to date: {}", e.getMessage());
        }
      }
      if (self != null) {
        roster.erase(self.id());
      }
    } catch (FsException | InterruptedException e) {
      LOG.debug("The other members will remove this one's note", e);
    }
  }

  @Override
  public void close() {
    leaving.countDown();
    try {
      if (heart.isAlive() && !heart.join(FAREWELL)) {
        heart.interrupt();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    if (listener != null) {
      listener.close();
    }
    roster.peers().forEach(Peer::close);
  }
}
