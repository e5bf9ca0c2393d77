package io.jfscsi.core.meta.redis;

import static org.assertj.core.api.Assertions.assertThat;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.ChangeListener;
import io.jfscsi.core.meta.Metadata;
import io.jfscsi.core.meta.NewNode;
import io.jfscsi.core.meta.record.Node;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Runs of lookups, which a client answers from one listing while the server vouches for it. */
class LookupsTest extends RedisFixture {
  private static final int NAMES = 200;

  private Metadata client;

  @BeforeEach
  void watch() throws FsException {
    client = watchingClient();
  }

  @Test
  void statsOfManyNamesShareOneListing() throws FsException {
    for (int i = 0; i < NAMES; i++) {
      file(TOP, "f" + i);
    }
    int before = proxy.roundTrips();
    for (int i = 0; i < NAMES; i++) {
      client.namespace().lookup(ROOT, TOP, name("f" + i));
    }
    assertThat(proxy.roundTrips() - before).isLessThan(NAMES / 2);
  }

  @Test
  void aRunOfCreatesSkipsItsLookupsAndStillMeetsOthersFiles() throws FsException {
    int before = proxy.roundTrips();
    for (int i = 0; i < NAMES; i++) {
      assertThat(client.namespace().find(ROOT, TOP, name("f" + i))).isNull();
      client.namespace().create(ROOT, TOP, name("f" + i), FILE);
    }
    assertThat(proxy.roundTrips() - before).isLessThan(NAMES * 3 / 2);

    long theirs = file(TOP, "theirs");
    refuses(Errno.EEXIST, () -> client.namespace().create(ROOT, TOP, name("theirs"), FILE));
    assertThat(client.namespace().lookup(ROOT, TOP, name("theirs")).inode()).isEqualTo(theirs);
  }

  @Test
  void unpackingATreeSkipsTheLookupsInItsNewDirectories() throws FsException {
    long directory = TOP;
    int before = proxy.roundTrips();
    for (int i = 0; i < NAMES; i++) {
      NewNode what = i % 5 == 0 ? NewNode.directory(0755, 0) : FILE;
      assertThat(client.namespace().find(ROOT, directory, name("f" + i))).isNull();
      Node made = client.namespace().create(ROOT, directory, name("f" + i), what);
      directory = made.attr().isDirectory() ? made.inode() : directory;
    }
    assertThat(proxy.roundTrips() - before).isLessThan(NAMES * 3 / 2);
  }

  @Test
  void aNewDirectoryIsFollowedFromItsStart() throws FsException {
    long made = client.namespace().create(ROOT, TOP, name("d"), NewNode.directory(0755, 0)).inode();
    var heard = new CompletableFuture<Long>();
    client.listen(
        new ChangeListener() {
          @Override
          public void inodeChanged(long inode) {
            heard.complete(inode);
          }

          @Override
          public void entryChanged(long parent, Bytes name) {}
        });
    admin("HSET", "d" + made, "f", "");
    admin("HDEL", "d" + made, "f");
    assertThat(heard).succeedsWithin(Duration.ofMinutes(1)).isEqualTo(made);
  }

  @Test
  void aNameThatWasMissingIsFoundAsSoonAsItExists() throws FsException {
    for (int i = 0; i < 50; i++) {
      assertThat(client.namespace().find(ROOT, TOP, name("f" + i))).isNull();
      long file = file(TOP, "f" + i);
      assertThat(client.namespace().lookup(ROOT, TOP, name("f" + i)).inode()).isEqualTo(file);
    }
  }
}
