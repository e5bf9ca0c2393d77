package io.jfscsi.core.control;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.Caller;
import io.jfscsi.core.meta.record.Inodes;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class VirtualFilesTest extends ControlFixture {
  private long inode(String name) {
    return Objects.requireNonNull(files.lookup(Inodes.ROOT, Bytes.of(name))).inode();
  }

  private String read(String name, long handle) throws FsException {
    return new String(files.read(inode(name), handle, 0, 1 << 20), UTF_8);
  }

  @Test
  void onlyTheControlFileIsFoundBelowTheRoot() {
    assertThat(Stream.of(".control", ".accesslog", ".stats", ".config").map(Bytes::of))
        .allMatch(name -> files.lookup(Inodes.ROOT, name) != null)
        .filteredOn(name -> files.lookup(2, name) != null)
        .containsExactly(Bytes.of(".control"));
    assertThat(files.lookup(Inodes.ROOT, Bytes.of(".configure"))).isNull();
  }

  @Test
  void theConfigShowsNoKeyAndOnlyToItsOwner() throws FsException {
    assertThat(read(".config", files.open(Caller.ROOT, inode(".config"), false)))
        .contains(volume.setting().uuid(), "\"SecretKey\": \"removed\"")
        .doesNotContain("planted");
    assertThatThrownBy(() -> files.open(USER, inode(".config"), false))
        .hasMessage("permission denied");
  }

  @Test
  void statsCountTransactions() throws FsException {
    directory("a", 0755);

    assertThat(read(".stats", files.open(USER, inode(".stats"), false)))
        .containsPattern("(?m)^juicefs_transaction_durations_histogram_seconds_total [1-9]");
  }

  @Test
  void theAccessLogHasOneLineForEachOperationWhileItIsOpen() throws FsException {
    AccessLog log = files.accessLog();
    assertThat(log.enabled()).isFalse();
    long handle = files.open(Caller.ROOT, inode(".accesslog"), false);

    log.record(-2, 5, 77, "lookup", "1,two\nlines", Errno.ENOENT, 1_500_000);

    assertThat(read(".accesslog", handle))
        .matches(
            "\\d{4}\\.\\d\\d\\.\\d\\d [\\d:]{8}\\.\\d{6} \\Q[uid:4294967294,gid:5,pid:77] lookup (1,two?lines) - ENOENT <0.001500>\\E\n");
    assertThat(read(".accesslog", handle)).isEqualTo("#\n");
    files.release(handle);
    assertThat(log.enabled()).isFalse();
  }

  @Test
  void usersCannotTakeEachOthersHandlesOrRoots() throws FsException {
    long last = 0;
    for (int uid = 1; uid <= 4; uid++) {
      Caller user = Caller.of(uid, uid);
      for (int i = 0; i < 64; i++) {
        last = files.open(user, CONTROL, true);
      }
      assertThatThrownBy(() -> files.open(user, CONTROL, true)).hasMessageContaining("too many");
    }
    assertThatThrownBy(() -> files.open(USER, CONTROL, true)).hasMessageContaining("too many");
    files.release(files.open(Caller.ROOT, CONTROL, true));
    files.release(last);
    files.open(USER, CONTROL, true);
  }

  @Test
  void aPredecessorsControlHandleIsRefused() throws FsException {
    long handle = files.open(USER, CONTROL, true);
    mount("");
    files.open(USER, CONTROL, true);

    assertThatThrownBy(() -> files.read(CONTROL, handle, 0, 1)).hasMessageContaining("restarted");
  }
}
