package io.jfscsi.core.meta;

import static org.assertj.core.api.Assertions.assertThat;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.Node;
import io.jfscsi.core.meta.record.Time;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

abstract class PermissionRules extends MetadataFixture {
  private static final NewNode FILE = NewNode.file(0644, 0);

  private Attr setAs(Caller caller, long inode, AttrChange change) throws FsException {
    return meta.attributes().set(caller, inode, change);
  }

  @Test
  void aDirectorysModeGuardsItsNames() throws FsException {
    long directory = create(ALICE, TOP, "d", NewNode.directory(0750, 0)).inode();
    create(ALICE, directory, "f", FILE);
    var member = new Caller(3000, 300, 0, group -> group == 100, false, () -> false, null);
    assertThat(meta.namespace().find(member, directory, name("f"))).isNotNull();
    refuses(Errno.EACCES, () -> create(member, directory, "g", FILE));
    refuses(Errno.EACCES, () -> meta.namespace().unlink(member, directory, name("f")));
    refuses(Errno.EACCES, () -> meta.namespace().find(BOB, directory, name("f")));
    refuses(Errno.EACCES, () -> meta.listings().page(BOB, directory, Bytes.EMPTY, 10, false));
  }

  @Test
  void anotherClientsChmodCountsAtOnce() throws FsException {
    long directory = directory(TOP, "d");
    other.attributes().set(ROOT, directory, new AttrChange().mode(0700));
    refuses(Errno.EACCES, () -> create(BOB, directory, "f", FILE));
    other.attributes().set(ROOT, directory, new AttrChange().mode(0777));
    assertThat(create(BOB, directory, "f", FILE).attr().uid()).isEqualTo(2000);
  }

  @Test
  void aStickyDirectoryKeepsOthersFiles() throws FsException {
    set(TOP, new AttrChange().mode(01777));
    create(ALICE, TOP, "a", FILE);
    create(BOB, TOP, "b", FILE);
    refuses(Errno.EPERM, () -> meta.namespace().unlink(BOB, TOP, name("a")));
    refuses(Errno.EPERM, () -> meta.namespace().rename(BOB, TOP, name("a"), TOP, name("c"), 0));
    refuses(Errno.EPERM, () -> meta.namespace().rename(BOB, TOP, name("b"), TOP, name("a"), 0));
    meta.namespace().unlink(ALICE, TOP, name("a"));
  }

  @Test
  void aSetgidDirectoryGivesItsGroup() throws FsException {
    long shared = directory(TOP, "shared");
    set(shared, new AttrChange().gid(77).mode(02777).tier(2).flags(Attr.SKIP_TRASH));
    Attr directory = create(ALICE, shared, "d", NewNode.directory(0755, 0)).attr();
    Attr file = create(ALICE, shared, "f", NewNode.file(02755, 0)).attr();
    assertThat(List.of(directory.gid(), directory.mode(), file.gid(), file.mode()))
        .containsExactly(77, 02755, 77, 0755);
    assertThat(List.of(file.tier(), file.flags())).containsExactly(2, Attr.SKIP_TRASH);
  }

  @Test
  void onlyTheOwnerChangesAttributesAndOnlyRootTheOwner() throws FsException {
    long file = create(ALICE, TOP, "f", NewNode.file(0666, 0)).inode();
    refuses(Errno.EPERM, () -> setAs(BOB, file, new AttrChange().mode(0777)));
    refuses(Errno.EPERM, () -> setAs(BOB, file, new AttrChange().mtime(Time.EPOCH)));
    refuses(Errno.EPERM, () -> setAs(ALICE, file, new AttrChange().uid(2000)));
    refuses(Errno.EPERM, () -> setAs(ALICE, file, new AttrChange().gid(200)));
    refuses(Errno.EPERM, () -> setAs(ALICE, file, new AttrChange().flags(Attr.IMMUTABLE)));
    setAs(BOB, file, new AttrChange().atimeNow().mtimeNow());
    setAs(ALICE, file, new AttrChange().mode(0444).mtime(new Time(-1, 2)));
    assertThat(attr(file).mtime()).isEqualTo(new Time(-1, 2));
    refuses(Errno.EACCES, () -> setAs(BOB, file, new AttrChange().atimeNow().mtimeNow()));
    refuses(Errno.EACCES, () -> setAs(ALICE, file, new AttrChange().length(1)));
    assertThat(setAs(ALICE, file, new AttrChange().length(1).byHandle()).length()).isOne();
  }

  @Test
  void chownAndUnprivilegedWritesClearPrivileges() throws FsException {
    long file = create(ROOT, TOP, "f", NewNode.file(06777, 0)).inode();
    meta.xattrs().set(ROOT, file, name("security.capability"), name("x"), 0);
    assertThat(set(file, new AttrChange().uid(1000)).mode()).isEqualTo(0777);
    assertThat(other.xattrs().list(file)).isEmpty();
    assertThat(setAs(ALICE, file, new AttrChange().mode(06777)).mode()).isEqualTo(04777);
    assertThat(setAs(BOB, file, new AttrChange().killPrivileges()).mode()).isEqualTo(0777);
  }

  @ParameterizedTest
  @ValueSource(ints = {Attr.IMMUTABLE, Attr.APPEND_ONLY})
  void aProtectedFileKeepsItsNamesAndBytes(int flag) throws FsException {
    long file = file(TOP, "f");
    file(TOP, "g");
    Attr attr = set(file, new AttrChange().flags(flag));
    refuses(Errno.EPERM, () -> unlink(TOP, "f"));
    refuses(Errno.EPERM, () -> link(file, TOP, "h"));
    refuses(Errno.EPERM, () -> rename(TOP, "f", TOP, "h", 0));
    refuses(Errno.EPERM, () -> rename(TOP, "g", TOP, "f", 0));
    refuses(Errno.EPERM, () -> set(file, new AttrChange().length(0)));
    refuses(Errno.EPERM, () -> meta.contents().fallocate(ROOT, file, Contents.ZERO_RANGE, 0, 1));
    refuses(
        Errno.EPERM,
        () -> meta.contents().requireOpenable(ROOT, new Node(file, attr), Access.WRITE, false));
    set(file, new AttrChange().flags(0));
    unlink(TOP, "f");
  }

  @Test
  void anAppendOnlyDirectoryTakesNamesAndAnImmutableOneDoesNot() throws FsException {
    set(TOP, new AttrChange().flags(Attr.APPEND_ONLY));
    file(TOP, "f");
    refuses(Errno.EPERM, () -> unlink(TOP, "f"));
    set(TOP, new AttrChange().flags(Attr.IMMUTABLE));
    refuses(Errno.EPERM, () -> file(TOP, "g"));
  }

  @Test
  void aReadOnlyClientWritesNothing() throws FsException {
    long file = file(TOP, "f");
    Metadata reader = client(engine, MetaOptions.forTool(true));
    assertThat(reader.namespace().lookup(ROOT, TOP, name("f")).inode()).isEqualTo(file);
    refuses(Errno.EROFS, () -> reader.namespace().unlink(ROOT, TOP, name("f")));
    refuses(Errno.EROFS, () -> reader.contents().newSliceId());
    assertThat(members(new Group.Sessions())).hasSize(2);
  }

  @Test
  void relatimeNotesOnlyTheFirstReadAfterAChange() throws FsException {
    long file = file(TOP, "f");
    Attr created = attr(file);
    meta.attributes().accessed(file);
    assertThat(attr(file)).isEqualTo(created);
    Metadata reader =
        client(
            engine,
            new MetaOptions(
                "",
                false,
                false,
                Duration.ZERO,
                Duration.ZERO,
                false,
                AtimeMode.RELATIME,
                ".trash",
                "",
                0,
                1));
    reader.attributes().accessed(file);
    Time first = attr(file).atime();
    reader.attributes().accessed(file);
    assertThat(first).isGreaterThan(created.atime());
    assertThat(attr(file)).isEqualTo(created.edit().atime(first).build());
  }
}
