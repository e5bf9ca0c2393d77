package io.jfscsi.core.meta.sql;

import io.jfscsi.core.testing.SqlServer;
import java.nio.file.Path;

class MariadbFaultsTest extends ServerFaultsContract {
  @Override
  SqlServer server() {
    return SqlServer.mariadb();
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
