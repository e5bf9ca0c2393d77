package io.jfscsi.core.meta;

import static org.assertj.core.api.Assertions.assertThat;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.record.Acl;
import io.jfscsi.core.meta.record.Node;
import io.jfscsi.core.meta.record.Time;
import java.util.List;
import org.junit.jupiter.api.Test;

abstract class XattrRules extends MetadataFixture {
  private static final Bytes KEY = name("user.key");
  private static final Acl BOB_WRITES =
      new Acl(7, 5, 7, 0, List.of(new Acl.Named(2000, 6)), List.of());

  private boolean allows(Caller caller, long inode, int wanted) throws FsException {
    return other.access().allows(caller, attr(inode), wanted);
  }

  @Test
  void flagsSayWhetherAnAttributeMustExist() throws FsException {
    long file = file(TOP, "f");
    Time before = attr(file).ctime();
    refuses(Errno.ENODATA, () -> meta.xattrs().set(ROOT, file, KEY, Bytes.EMPTY, Xattrs.REPLACE));
    meta.xattrs().set(ROOT, file, KEY, Bytes.EMPTY, Xattrs.CREATE);
    assertThat(other.xattrs().get(ROOT, file, KEY)).isEqualTo(Bytes.EMPTY);
    assertThat(attr(file).ctime()).isGreaterThan(before);
    refuses(Errno.EEXIST, () -> other.xattrs().set(ROOT, file, KEY, Bytes.EMPTY, Xattrs.CREATE));
    other.xattrs().remove(ROOT, file, KEY);
    refuses(Errno.ENODATA, () -> meta.xattrs().remove(ROOT, file, KEY));
  }

  @Test
  void attributesHaveLimitsAndGoWithTheirInode() throws FsException {
    long file = file(TOP, "f");
    refuses(Errno.E2BIG, () -> meta.xattrs().set(ROOT, file, KEY, Bytes.wrap(new byte[65_537]), 0));
    refuses(Errno.ERANGE, () -> meta.xattrs().set(ROOT, file, name("u".repeat(256)), KEY, 0));
    refuses(Errno.EACCES, () -> meta.xattrs().set(BOB, file, KEY, KEY, 0));
    refuses(Errno.EPERM, () -> meta.xattrs().set(BOB, file, name("trusted.a"), KEY, 0));
    other.xattrs().set(ROOT, file, KEY, KEY, 0);
    unlink(TOP, "f");
    refuses(Errno.ESTALE, () -> other.xattrs().set(ROOT, file, KEY, KEY, 0));
    assertThat(members(new Group.Xattrs(file))).isEmpty();
  }

  @Test
  void anAclGrantsWithinItsMaskWhichChmodSets() throws FsException {
    long file = create(ALICE, TOP, "f", NewNode.file(0600, 0)).inode();
    refuses(
        Errno.EPERM,
        () -> meta.xattrs().set(BOB, file, AclXattr.ACCESS, AclXattr.encode(BOB_WRITES), 0));
    meta.xattrs().set(ALICE, file, AclXattr.ACCESS, AclXattr.encode(BOB_WRITES), 0);
    assertThat(attr(file).mode()).isEqualTo(0770);
    assertThat(other.xattrs().list(file)).containsExactly(AclXattr.ACCESS);
    assertThat(allows(BOB, file, Access.WRITE)).isTrue();
    assertThat(allows(Caller.of(3000, 100), file, Access.WRITE)).isFalse();
    set(file, new AttrChange().mode(0740));
    assertThat(List.of(allows(BOB, file, Access.READ), allows(BOB, file, Access.WRITE)))
        .containsExactly(true, false);
    assertThat(other.xattrs().get(ROOT, file, AclXattr.ACCESS))
        .isEqualTo(AclXattr.encode(BOB_WRITES.withMode(0740)));
    meta.xattrs().remove(ALICE, file, AclXattr.ACCESS);
    assertThat(allows(BOB, file, Access.READ)).isFalse();
  }

  @Test
  void anAclThatModeBitsCanSayIsStoredAsThose() throws FsException {
    long file = file(TOP, "f");
    meta.xattrs()
        .set(
            ROOT,
            file,
            AclXattr.ACCESS,
            AclXattr.encode(new Acl(7, 1, Acl.NO_MASK, 4, List.of(), List.of())),
            0);
    assertThat(List.of(attr(file).mode(), attr(file).accessAcl())).containsExactly(0714, 0);
  }

  @Test
  void aDefaultAclIsInheritedInPlaceOfTheUmask() throws FsException {
    other.xattrs().set(ROOT, TOP, AclXattr.DEFAULT, AclXattr.encode(BOB_WRITES), 0);
    Node file = create(ROOT, TOP, "f", NewNode.file(0666, 077));
    Node directory = create(ROOT, TOP, "d", NewNode.directory(0777, 077));
    assertThat(List.of(file.attr().mode(), directory.attr().mode())).containsExactly(0660, 0770);
    assertThat(allows(BOB, file.inode(), Access.WRITE)).isTrue();
    assertThat(other.xattrs().list(directory.inode()))
        .containsExactly(AclXattr.ACCESS, AclXattr.DEFAULT);
    assertThat(members(new Group.AclRules())).as("equal rules are shared").hasSize(2);
    refuses(
        Errno.EACCES,
        () ->
            meta.xattrs()
                .set(ROOT, file.inode(), AclXattr.DEFAULT, AclXattr.encode(BOB_WRITES), 0));
  }

  @Test
  void aclsNeedTheSetting() throws FsException {
    configure(json -> json.addProperty("EnableACL", false));
    refuses(
        Errno.ENOTSUP,
        () -> meta.xattrs().set(ROOT, TOP, AclXattr.ACCESS, AclXattr.encode(BOB_WRITES), 0));
  }
}
