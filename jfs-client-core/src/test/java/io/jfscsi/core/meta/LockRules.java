package io.jfscsi.core.meta;

import static org.assertj.core.api.Assertions.assertThat;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.record.LockMode;
import io.jfscsi.core.meta.record.RangeLock;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

abstract class LockRules extends MetadataFixture {
  private long file;

  @BeforeEach
  void createFile() throws FsException {
    file = file(TOP, "f");
  }

  private void flock(Metadata client, long owner, LockMode mode) throws FsException {
    client.locks().flock(ROOT, file, owner, mode, false);
  }

  private void range(Metadata client, LockMode mode, long start, long end) throws FsException {
    client.locks().setRange(ROOT, file, 1, new RangeLock(mode, 42, start, end), false);
  }

  @Test
  void flocksAreSharedOrExclusiveAcrossClientsAndOwners() throws FsException {
    flock(meta, 1, LockMode.READ);
    flock(other, 1, LockMode.READ);
    refuses(Errno.EAGAIN, () -> flock(meta, 1, LockMode.WRITE));
    flock(other, 1, LockMode.UNLOCK);
    flock(meta, 1, LockMode.WRITE);
    refuses(Errno.EAGAIN, () -> flock(meta, -1, LockMode.READ));
    refuses(Errno.EAGAIN, () -> flock(other, 1, LockMode.READ));
    range(other, LockMode.WRITE, 0, 0);
    flock(meta, 1, LockMode.UNLOCK);
    assertThat(members(new Group.LockedBy(meta.session().id()))).isEmpty();
  }

  @Test
  void rangesConflictOnlyWhereTheyOverlap() throws FsException {
    range(meta, LockMode.WRITE, 0, 99);
    range(other, LockMode.WRITE, 100, Long.MAX_VALUE);
    refuses(Errno.EAGAIN, () -> range(other, LockMode.READ, 99, 99));
    range(meta, LockMode.UNLOCK, 10, 19);
    range(other, LockMode.READ, 10, 19);
    var probe = new RangeLock(LockMode.READ, 7, 15, 25);
    assertThat(meta.locks().testRange(file, 1, probe)).isNull();
    assertThat(meta.locks().testRange(file, 2, probe))
        .isEqualTo(new RangeLock(LockMode.WRITE, 42, 20, 99));
    assertThat(other.locks().testRange(file, 1, probe))
        .isEqualTo(new RangeLock(LockMode.WRITE, 0, 20, 99));
  }

  @Test
  void aWaitEndsWhenTheCallerIsInterrupted() throws FsException {
    flock(meta, 1, LockMode.WRITE);
    var polls = new AtomicInteger();
    var impatient = new Caller(0, 0, 0, _ -> false, false, () -> polls.incrementAndGet() > 2, null);
    refuses(Errno.EINTR, () -> other.locks().flock(impatient, file, 1, LockMode.READ, true));
  }

  @Test
  void waitersTakeTurns() throws Exception {
    var owners = new AtomicInteger();
    together(
        Stream.of(meta, meta, other)
            .<Jobs.Job>map(client ->
                () -> {
                  int owner = owners.incrementAndGet();
                  for (int i = 0; i < 10; i++) {
                    client.locks().flock(ROOT, file, owner, LockMode.WRITE, true);
                    write(client, file, client.attributes().fetch(file).length(), 1);
                    flock(client, owner, LockMode.UNLOCK);
                  }
                })
            .toList());
    assertThat(attr(file).length()).isEqualTo(30);
  }

  @Test
  void aReadOnlyClientCanTakeSharedLocks() throws FsException {
    Metadata reader = client(engine, MetaOptions.forTool(true));
    flock(reader, 1, LockMode.READ);
    range(reader, LockMode.READ, 0, 9);
    refuses(Errno.EAGAIN, () -> flock(reader, 2, LockMode.WRITE));
    flock(reader, 1, LockMode.UNLOCK);
    flock(reader, 2, LockMode.WRITE);
    assertThat(other.locks().flocksOn(file)).as("it writes nothing").isEmpty();
  }

  @Test
  void aClientThatLostItsLocksCannotActAsTheirOwner() throws FsException {
    range(meta, LockMode.WRITE, 0, 9);
    other.cleanup().endSession(meta.session().id());
    meta.session().renew();
    range(other, LockMode.WRITE, 0, 9);
    refuses(Errno.ENOLCK, () -> write(file, 0, 1));
    refuses(Errno.ENOLCK, () -> set(file, new AttrChange().length(5).byHandle()));
    refuses(Errno.ENOLCK, () -> range(meta, LockMode.WRITE, 20, 29));
    range(meta, LockMode.UNLOCK, 0, Long.MAX_VALUE);
    write(file, 0, 1);
    assertThat(other.locks().rangesOn(file)).hasSize(1);
  }
}
