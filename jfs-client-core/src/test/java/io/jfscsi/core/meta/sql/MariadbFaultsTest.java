package io.jfscsi.core.meta.sql;

import static org.assertj.core.api.Assertions.assertThat;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.testing.SqlServer;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class MariadbFaultsTest extends ServerFaultsContract {
  @Test
  void theIncarnationHoldsTheServersStartTime() throws Exception {
    long started =
        number(
            "SELECT unix_timestamp() - variable_value FROM information_schema.global_status WHERE variable_name='UPTIME'");
    Engine second = connect(url);
    assertThat(second.isEmpty()).isFalse();
    assertThat(second.incarnation()).isEqualTo(engine.incarnation()).endsWith(" " + started);
  }

  @Override
  SqlServer server() {
    return SqlServer.mariadb();
  }

  @Test
  void xattrsThatJuiceFsTablesCannotHoldAreRefusedAndOverwriteNothing() throws Exception {
    long file = file(TOP, "f");
    Bytes largest = Bytes.wrap(new byte[64 << 10]);
    meta.xattrs().set(ROOT, file, name("user.a"), name("small"), 0);
    meta.xattrs().set(ROOT, file, name("user.A"), largest, 0);
    meta.xattrs().remove(ROOT, file, name("user.A"));
    execute(
        "ALTER TABLE jfs_xattr MODIFY name VARCHAR(255) COLLATE utf8mb4_general_ci NOT NULL, MODIFY value BLOB NOT NULL");

    refuses(Errno.EEXIST, () -> meta.xattrs().set(ROOT, file, name("user.A"), name("capital"), 0));
    refuses(Errno.ENOSPC, () -> meta.xattrs().set(ROOT, file, name("user.a"), largest, 0));
    refuses(Errno.ENODATA, () -> meta.xattrs().remove(ROOT, file, name("user.A")));

    assertThat(other.xattrs().get(ROOT, file, name("user.a"))).isEqualTo(name("small"));
  }

  @Override
  String createUser(String user) {
    return "GRANT ALL ON *.* TO " + user + " IDENTIFIED BY '" + SqlServer.PASSWORD + "'";
  }

  @Override
  String verifying(String url, Path authority) {
    return url + "?tls-ca-cert-file=" + authority;
  }
}
