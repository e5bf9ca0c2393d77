package io.jfscsi.core.meta.redis;

import static org.assertj.core.api.Assertions.assertThat;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.Metadata;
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
  void aNameThatWasMissingIsFoundAsSoonAsItExists() throws FsException {
    for (int i = 0; i < 50; i++) {
      assertThat(client.namespace().find(ROOT, TOP, name("f" + i))).isNull();
      long file = file(TOP, "f" + i);
      assertThat(client.namespace().lookup(ROOT, TOP, name("f" + i)).inode()).isEqualTo(file);
    }
  }
}
