package io.jfscsi.core.meta.sql;

import io.jfscsi.core.testing.SqlServer;
import java.nio.file.Path;

class PostgresFaultsTest extends ServerFaultsContract {
  @Override
  SqlServer server() {
    return SqlServer.postgres();
  }

  @Override
  String createUser(String user) {
    return "CREATE USER " + user + " SUPERUSER PASSWORD '" + SqlServer.PASSWORD + "'";
  }

  @Override
  String verifying(String url, Path authority) {
    return url.replace("sslmode=disable", "sslmode=verify-full&sslrootcert=" + authority);
  }
}
