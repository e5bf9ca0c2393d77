package io.jfscsi.core.meta;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.meta.engine.Commit;
import io.jfscsi.core.meta.engine.Counter;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Write;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.LockMode;
import io.jfscsi.core.meta.record.Node;
import io.jfscsi.core.meta.record.RangeLock;
import io.jfscsi.core.meta.record.Slice;
import io.jfscsi.core.meta.record.StoredSlice;
import io.jfscsi.core.meta.record.Time;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

abstract class SessionRules extends MetadataFixture {
  private static Caller onLane(int id) {
    return ROOT.on(new Lane(id, MemorySegment.ofArray(new long[Lane.BYTES / Long.BYTES])));
  }

  private Metadata successor() throws FsException {
    meta.detach();
    return client(engine, TOOL.forMount("/mnt", meta.session().id(), 2));
  }

  /** A locked file that only its handle keeps alive. */
  private long holdUnlinked() throws FsException {
    long file = file(TOP, "held");
    write(file, 0, 10);
    meta.contents().retain(file);
    meta.locks().flock(ROOT, file, 1, LockMode.READ, false);
    meta.locks().setRange(ROOT, file, 1, new RangeLock(LockMode.WRITE, 1, 0, 9), false);
    unlink(TOP, "held");
    return file;
  }

  private void assertReleased(long file) throws FsException {
    drain();
    assertThat(members(new Group.Sessions()))
        .containsOnlyKeys(new Key.SessionExpiry(other.session().id()));
    assertThat(other.locks().flocksOn(file)).isEmpty();
    assertThat(other.locks().rangesOn(file)).isEmpty();
    assertThat(removed).hasSize(1);
  }

  @Test
  void closingReleasesAllThatASessionHeld() throws FsException {
    long file = holdUnlinked();
    meta.close();
    assertReleased(file);
  }

  @Test
  void onlyAnExpiredSessionIsEndedByOthers() throws FsException {
    long file = holdUnlinked();
    other.cleanup().staleSessions();
    assertThat(other.locks().flocksOn(file)).hasSize(1);
    engine.commit(Commit.of(new Write.Put<>(new Key.SessionExpiry(meta.session().id()), 1L)));
    other.jobs().runDue();
    assertReleased(file);
  }

  @Test
  void aClientThatWakesAfterItsSessionEndedHasLostItsUnlinkedFile() throws FsException {
    long file = holdUnlinked();
    other.cleanup().endSession(meta.session().id());
    assertThat(meta.session().renew()).isFalse();
    assertThatThrownBy(() -> write(file, 0, 1)).isInstanceOf(FsException.class);
    refuses(Errno.ESTALE, () -> meta.contents().chunk(file, 0));
    refuses(Errno.ESTALE, () -> meta.locks().flock(ROOT, file, 1, LockMode.WRITE, false));
    meta.contents().release(file);
    assertThat(file(TOP, "later")).isPositive();
    meta.close();
    assertReleased(file);
  }

  @Test
  void aJobThatOneClientRanIsNotDueForTheNext() throws FsException {
    meta.jobs().runDue();
    var dead = new StoredSlice(99, 1);
    engine.commit(Commit.of(new Write.NewSlice(dead, 0)));
    other.jobs().runDue();
    assertThat(removed).isEmpty();
    engine.commit(Commit.of(new Write.Put<>(new Key.Count(Counter.SLICE_CLEANUP), 1L)));
    other.jobs().runDue();
    assertThat(removed).containsExactly(dead);
  }

  @Test
  void aHeartbeatBringsANewSettingAndRestoresTheSession() throws FsException {
    Metadata beating =
        client(
            engine,
            new MetaOptions(
                "",
                false,
                false,
                Duration.ofMillis(20),
                Duration.ZERO,
                false,
                AtimeMode.NOATIME,
                ".trash",
                "",
                0,
                1));
    var heard = new CompletableFuture<Setting>();
    beating.jobs().onSettingChange(heard::complete);
    // As when a refused write has re-read the setting between two heartbeats.
    configure(json -> json.addProperty("UploadLimit", 5));
    other.cleanup().endSession(beating.session().id());
    await()
        .until(() ->
            heard.isDone() && engine.get(new Key.SessionInfo(beating.session().id())) != null);
    assertThat(heard.join().number("UploadLimit")).isEqualTo(5);
  }

  @Test
  void aSuccessorAnswersAppliedCallsWithoutRepeatingThem() throws FsException {
    long file = file(TOP, "f");
    Caller creating = onLane(0);
    Caller writing = onLane(1);
    var records =
        List.of(new Contents.Placed(0, new Slice(0, meta.contents().newSliceId(), 5, 0, 5)));
    Node made = create(creating, TOP, "d", NewNode.directory(0755, 0));
    Attr written = meta.contents().commit(writing, file, records, Time.now()).attr();

    Metadata next = successor();

    assertThat(next.namespace().create(creating, TOP, name("d"), NewNode.directory(0755, 0)))
        .isEqualTo(made);
    assertThat(next.contents().commit(writing, file, records, Time.now()).attr())
        .isEqualTo(written);
    assertThat(other.contents().chunk(file, 0).slices()).hasSize(1);
    refuses(Errno.EIO, () -> file(TOP, "from the old process"));
    Objects.requireNonNull(creating.lane()).clear();
    refuses(
        Errno.EEXIST,
        () -> next.namespace().create(creating, TOP, name("d"), NewNode.directory(0755, 0)));
  }

  @Test
  void aSuccessorRunsACallThatWasIntendedButNotApplied() throws FsException {
    Caller caller = onLane(0);
    create(caller, TOP, "earlier", NewNode.file(0644, 0));
    Objects.requireNonNull(caller.lane()).clear();
    Metadata next = successor();
    refuses(Errno.EIO, () -> create(caller, TOP, "f", NewNode.file(0644, 0)));
    assertThat(next.namespace().create(caller, TOP, name("f"), NewNode.file(0644, 0)).inode())
        .isEqualTo(at("f"));
  }

  @Test
  void aSuccessorKeepsLocksAndUnlinkedFiles() throws FsException {
    long file = holdUnlinked();
    Metadata next = successor();
    next.contents().retain(file);
    next.jobs().settle();
    assertThat(next.session().lapsed()).isFalse();
    assertThat(next.locks().holdsRanges(file, 1)).isTrue();
    next.locks().flock(ROOT, file, 1, LockMode.UNLOCK, false);
    other.locks().flock(ROOT, file, 1, LockMode.WRITE, false);
    next.contents().release(file);
    refuses(Errno.ESTALE, () -> attr(file));
  }

  @Test
  void writesStopWhileTheDatabaseHoldsAnotherVolume() throws FsException {
    String uuid = meta.session().setting().uuid();
    configure(json -> json.addProperty("UUID", "another"));
    refuses(Errno.EIO, () -> file(TOP, "f"));
    configure(json -> json.addProperty("UUID", uuid));
    assertThat(file(TOP, "f")).isPositive();
  }

  @Test
  void theChangelogSpellsEachChangeAsJuiceFsDoes() throws FsException {
    long file = file(TOP, "a,é");
    Slice slice = write(file, 3, 4);
    Time mtime = attr(file).mtime();
    set(file, new AttrChange().length(1));
    rename(TOP, "a,é", TOP, "b", 0);
    link(file, TOP, "c");
    unlink(TOP, "b");
    Collection<String> lines = members(new Group.AllLogLines(0)).values();
    assertThat(lines).allMatch(line -> line.matches("\\d+\\.\\d{9}\\|.*\\|\\(\\d+,\\d+\\)"));
    assertThat(lines.stream().map(line -> line.split("\\|", -1)[1]))
        .containsSubsequence(
            "CREATE(1,a%2C%C3%A9,0,0,1,420,0,,linux,true):" + file,
            "WRITE(%d,0,3,%d,4,%d,%d):0"
                .formatted(file, slice.id(), mtime.seconds(), mtime.nanos()),
            "TRUNCATE(" + file + ",7,1,0)",
            "MOVE(1,a%2C%C3%A9,1,b,0,0,0):" + file,
            "LINK(" + file + ",1,c,true):2",
            "UNLINK(1,b,0,false,true):" + file);
    configure(json -> json.addProperty("ChangeLogMaxLines", 2));
    meta.cleanup().changelog();
    assertThat(members(new Group.AllLogLines(0))).hasSize(2);
  }
}
