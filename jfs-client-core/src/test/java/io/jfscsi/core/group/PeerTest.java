package io.jfscsi.core.group;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.cache.Block;
import io.jfscsi.core.store.http.HttpListener;
import io.jfscsi.core.testing.FaultProxy;
import io.jfscsi.core.testing.Samples;
import io.jfscsi.core.threads.Workers;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.hc.core5.http.message.BasicClassicHttpResponse;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One member asking another. */
class PeerTest {
  private static final String SECRET = "1".repeat(64);
  private static final String VOLUME = "uuid";
  private static final byte[] PLAIN = {};
  private static final byte[] VOLUME_KEY = {1, 2, 3};
  private static final Block BLOCK = new Block(1, 0, 50_000);
  private static final Block CACHED = new Block(3, 0, 1000);
  private static final Block SLOW = new Block(4, 0, 4 << 20);
  private static final String READ = "/read/" + BLOCK + "/100/1000";

  private final MemorySegment into = Arena.ofAuto().allocate(1000);
  private final List<AutoCloseable> opened = new ArrayList<>();
  private volatile Duration work = Duration.ZERO;
  private final Semaphore hangingFetches = new Semaphore(0);
  private final Semaphore storeAnswers = new Semaphore(0);
  private int port;

  private final CacheGroup.Share share =
      new CacheGroup.Share() {
        @Override
        public void serve(Block block, int offset, MemorySegment data) throws FsException {
          try {
            Thread.sleep(work);
            if (block.equals(SLOW)) {
              hangingFetches.release();
              storeAnswers.acquire();
            }
          } catch (InterruptedException e) {
            throw Workers.interrupted();
          }
          if (!block.equals(BLOCK)) {
            throw new FsException(Errno.ENOENT, "no such block");
          }
          data.copyFrom(
              MemorySegment.ofArray(Samples.bytesOf(block, offset, (int) data.byteSize())));
        }

        @Override
        public boolean readLocal(Block block, int offset, MemorySegment data) {
          return block.equals(CACHED);
        }

        @Override
        public void keep(Block block) {}

        @Override
        public boolean isCached(Block block) {
          return false;
        }

        @Override
        public void evict(Block block) {}

        @Override
        public long sizeBytes() {
          return 1;
        }

        @Override
        public long seat() {
          return 1;
        }
      };

  @AfterEach
  void closeAll() throws Exception {
    for (AutoCloseable each : opened) {
      each.close();
    }
  }

  private HttpListener.Handler server(byte[] volumeKey) {
    return new PeerServer(new PeerKey(SECRET, VOLUME, volumeKey), share, _ -> {});
  }

  private void listen(HttpListener.Handler handler) throws IOException {
    var listener =
        new HttpListener(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), handler);
    opened.add(listener);
    port = listener.port();
  }

  private Peer peer(String secret, byte[] volumeKey, Duration timeout) {
    var peer =
        new Peer(new Member("id", "127.0.0.1", port, 1, 1, secret), VOLUME, volumeKey, timeout);
    opened.add(peer);
    return peer;
  }

  private Peer peer(byte[] volumeKey) {
    return peer(SECRET, volumeKey, Duration.ofSeconds(30));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void theWireCarriesCiphertextExactlyIfTheVolumeIsEncrypted(boolean encrypted) throws Exception {
    byte[] key = encrypted ? VOLUME_KEY : PLAIN;
    var sent = new AtomicReference<byte[]>();
    listen((request, reply) ->
        server(key)
            .handle(
                request,
                (head, body) -> {
                  sent.set(body.toArray(JAVA_BYTE));
                  reply.send(head, body);
                }));
    assertThat(peer(key).ask(READ, into)).isTrue();
    assertThat(into.toArray(JAVA_BYTE)).isEqualTo(Samples.bytesOf(BLOCK, 100, 1000));
    assertThat(
            new String(sent.get(), ISO_8859_1)
                .contains(new String(Samples.bytesOf(BLOCK, 100, 16), ISO_8859_1)))
        .isEqualTo(!encrypted);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aChangedByteIsNoticed(boolean encrypted) throws Exception {
    byte[] key = encrypted ? VOLUME_KEY : PLAIN;
    listen((request, reply) ->
        server(key)
            .handle(
                request,
                (head, body) -> {
                  body.set(JAVA_BYTE, 500, (byte) ~body.get(JAVA_BYTE, 500));
                  reply.send(head, body);
                }));
    Peer peer = peer(key);
    assertThat(peer.ask(READ, into)).isFalse();
    assertThat(peer.isAvailable(System.nanoTime())).isFalse();
  }

  @Test
  void theAnswerToAnotherRequestIsNoticed() throws Exception {
    listen((_, reply) -> {
      var head = new BasicClassicHttpResponse(200);
      MemorySegment other = Samples.offHeap(new byte[1000]);
      head.addHeader(
          PeerKey.HEADER, new PeerKey(SECRET, VOLUME, PLAIN).signAnswer(READ + "?0", other));
      reply.send(head, other);
    });
    assertThat(peer(PLAIN).ask(READ, into)).isFalse();
  }

  @Test
  void servesOnlyHoldersOfTheSecretAndTheVolumesKey() throws Exception {
    List<Integer> statuses = new CopyOnWriteArrayList<>();
    listen((request, reply) ->
        server(VOLUME_KEY)
            .handle(
                request,
                (head, body) -> {
                  statuses.add(head.getCode());
                  reply.send(head, body);
                }));
    assertThat(
            peer("2".repeat(64), VOLUME_KEY, Duration.ofSeconds(30)).ask(READ, into)
                || peer(PLAIN).ask(READ, into))
        .isFalse();
    var anonymous =
        (HttpURLConnection)
            URI.create("http://127.0.0.1:" + port + READ + "?0").toURL().openConnection();
    assertThatThrownBy(anonymous::getInputStream).isInstanceOf(IOException.class);
    assertThat(statuses).containsExactly(403, 403, 403);
  }

  @Test
  void doesNotServeAnotherVolume() throws Exception {
    listen(new PeerServer(new PeerKey(SECRET, "earlier", PLAIN), share, _ -> {}));
    assertThat(peer(PLAIN).ask(READ, into)).isFalse();
  }

  @Test
  void servesCachedBlocksWhileFetchesHang() throws Exception {
    listen(server(PLAIN));
    try (var readers = Executors.newCachedThreadPool()) {
      try {
        for (int i = 0; i < 16; i++) {
          Peer peer = peer(PLAIN);
          readers.execute(() -> peer.ask("/read/" + SLOW + "/0/" + SLOW.sizeBytes(), into));
        }
        await().atMost(Duration.ofMinutes(1)).until(() -> hangingFetches.availablePermits() >= 8);
        assertThat(peer(PLAIN).ask("/read/" + CACHED + "/0/1000", into)).isTrue();
        assertThat(hangingFetches.availablePermits()).isEqualTo(8);
      } finally {
        storeAnswers.release(16);
      }
    }
  }

  @Test
  void refusesRequestsBeyondItsLimitsAndGoesOn() throws Exception {
    listen(server(PLAIN));
    assertThat(
            List.of(
                "/read/" + BLOCK + "/49500/1000",
                "/read/1_0_99999999/0/1000",
                "/read/" + "1".repeat(2000),
                "/other"))
        .noneMatch(path -> peer(PLAIN).ask(path, into));
    assertThat(peer(PLAIN).ask(READ, into)).isTrue();
  }

  @Test
  void idleConnectionsDoNotLockOutFurtherMembers() throws Exception {
    listen(server(PLAIN));

    for (int member = 0; member < 1100; member++) {
      assertThat(peer(PLAIN).ask(READ, into)).as("member %d", member).isTrue();
    }
  }

  @Test
  void aMemberThatLacksABlockIsStillAskedForOthers() throws Exception {
    listen(server(PLAIN));
    Peer peer = peer(PLAIN);
    assertThat(peer.ask("/read/2_0_1000/0/1000", into)).isFalse();
    assertThat(peer.isAvailable(System.nanoTime()) && peer.ask(READ, into)).isTrue();
  }

  @Test
  void waitsForAMemberAtWorkButNotForAFrozenOne() throws Exception {
    listen(server(PLAIN));
    try (var proxy = new FaultProxy(port)) {
      port = proxy.port();
      Peer peer = peer(SECRET, PLAIN, Duration.ofMillis(1500));
      work = Duration.ofSeconds(2);
      assertThat(peer.ask(READ, into)).isTrue();
      proxy.stall();
      assertThat(peer.ask(READ, into)).isFalse();
    }
  }
}
