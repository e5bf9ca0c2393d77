package io.jfscsi.core.meta.sql;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.zaxxer.hikari.HikariConfig;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.UrlText;
import java.net.URLEncoder;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;

/** {@code postgres://user:password@host:5432/database}, with libpq's options. */
final class Postgres extends Dialect {
  private static final String EXAMPLE = "postgres://user:password@host:5432/database";

  /** libpq's names for options, and the driver's. */
  private static final Map<String, String> PASSED =
      Map.of(
          "sslcert",
          "sslcert",
          "sslkey",
          "sslkey",
          "sslpassword",
          "sslpassword",
          "search_path",
          "currentSchema",
          "application_name",
          "ApplicationName",
          "options",
          "options");

  private final SqlUrl url;
  private final String servers;
  private final String socket;
  private final String database;

  Postgres(SqlUrl url) throws FsException {
    super(url);
    this.url = url;
    url.refuseOptionsBut(
        "host",
        "port",
        "user",
        "password",
        "dbname",
        "sslmode",
        "sslrootcert",
        "sslcert",
        "sslkey",
        "sslpassword",
        "search_path",
        "application_name",
        "options",
        "connect_timeout",
        "target_session_attrs");
    String[] parts = url.place().split("/", 2);
    String hosts = url.option("host", parts[0]);
    int port = url.number("port", 5432);
    socket = hosts.startsWith("/") ? hosts + "/.s.PGSQL." + port : "";
    if (!socket.isEmpty()) {
      url.refuseIfConfined("a Unix socket");
    }
    if (url.has("sslcert") || url.has("sslkey")) {
      url.refuseIfConfined("a TLS client certificate");
    }
    var list = new ArrayList<String>();
    for (String host : (socket.isEmpty() ? hosts : "localhost").split(",", -1)) {
      list.add(SqlUrl.server(host, port, EXAMPLE));
    }
    servers = String.join(",", list);
    database =
        SqlUrl.database(
            url.option("dbname", parts.length > 1 ? UrlText.unescape(parts[1]) : ""), EXAMPLE);
    if (url.option("search_path", "").contains(",")) {
      throw new FsException(Errno.EINVAL, "search_path in the metadata URL takes one schema");
    }
  }

  @Override
  String address() {
    return "postgres://"
        + (socket.isEmpty()
            ? servers + "/" + database
            : "/" + database + "?host=" + url.option("host", ""));
  }

  @Override
  void configure(HikariConfig pool) throws FsException {
    pool.setDriverClassName("org.postgresql.Driver");
    pool.setJdbcUrl("jdbc:postgresql://" + servers + "/" + URLEncoder.encode(database, UTF_8));
    pool.setUsername(url.user());
    pool.setPassword(url.password());
    // A client that vanishes must not keep its locks. A plan made for an empty table must not
    // outlive it.
    pool.setConnectionInitSql(
        "SET idle_in_transaction_session_timeout='30s'; SET enable_seqscan=off; SET jit=off");
    Properties driver = pool.getDataSourceProperties();
    driver.setProperty("ApplicationName", "jfs");
    driver.setProperty("connectTimeout", Integer.toString(url.number("connect_timeout", 10)));
    driver.setProperty("socketTimeout", "60");
    driver.setProperty("tcpKeepAlive", "true");
    driver.setProperty("prepareThreshold", "2");
    driver.setProperty("logServerErrorDetail", "false");
    driver.setProperty(
        "targetServerType",
        switch (url.choice("target_session_attrs", "any", "read-write", "primary")) {
          case "any" -> "any";
          default -> "primary";
        });
    PASSED.forEach((theirs, ours) -> {
      if (url.has(theirs)) {
        driver.setProperty(ours, url.option(theirs, ""));
      }
    });
    if (socket.isEmpty()) {
      configureTls(driver);
    } else {
      driver.setProperty("sslmode", "disable");
      driver.setProperty("socketFactory", "org.newsclub.net.unix.AFUNIXSocketFactory$FactoryArg");
      driver.setProperty("socketFactoryArg", socket);
    }
  }

  private void configureTls(Properties driver) throws FsException {
    String mode =
        url.choice("sslmode", "prefer", "disable", "allow", "require", "verify-ca", "verify-full");
    String authority = url.option("sslrootcert", "");
    // As in libpq, naming an authority asks for it to be used.
    if (authority.equals("system")) {
      mode = "verify-full";
    } else if (!authority.isEmpty()) {
      driver.setProperty("sslrootcert", url.file("sslrootcert"));
      mode = mode.equals("require") ? "verify-ca" : mode;
    }
    if (mode.startsWith("verify") && !driver.containsKey("sslrootcert")) {
      driver.setProperty("sslfactory", "org.postgresql.ssl.DefaultJavaSSLFactory");
    }
    if (url.isConfined()) {
      // The driver would look for them in ~/.postgresql.
      driver.setProperty("sslcert", "");
      driver.setProperty("sslkey", "");
    }
    driver.setProperty("sslmode", mode);
  }

  @Override
  Fault classify(SQLException error) {
    String state = Objects.requireNonNullElse(error.getSQLState(), "");
    return switch (state) {
      case "40001", "40P01", "23505", "55P03", "42P07", "42701", "42710" ->
          Fault.RACE; // The last three: in making tables.
      case "57P01", "57P02", "57P03", "57P05", "53300", "25006", "25P03" -> Fault.OUTAGE;
      case "28000", "28P01", "42501", "08004" -> Fault.REFUSED;
      case "3D000", "3F000" -> Fault.NO_DATABASE;
      case "53100" -> Fault.NO_ROOM;
      default -> state.startsWith("08") ? Fault.OUTAGE : Fault.OTHER;
    };
  }

  @Override
  String spell(Table.Type type) {
    return switch (type) {
      case INT, NANOS -> "INTEGER";
      case BIG -> "BIGINT";
      case SERIAL -> "BIGSERIAL PRIMARY KEY";
      case SMALL_SERIAL -> "SERIAL PRIMARY KEY";
      case WORD -> "VARCHAR(255)";
      case TEXT -> "TEXT";
      case NAME, PATH, BLOB -> "BYTEA";
    };
  }

  @Override
  String listColumns() {
    return "SELECT relname, attname FROM pg_class t JOIN pg_attribute ON attrelid=t.oid WHERE relname LIKE 'jfs%' AND relkind IN ('r','p') AND attnum>0 AND pg_table_is_visible(t.oid)";
  }

  @Override
  String lastRowNumber() {
    return "SELECT lastval()";
  }

  @Override
  String serverName() {
    return "SELECT extract(epoch FROM pg_postmaster_start_time())::text";
  }

  @Override
  Sql begin() {
    return Sql.of("BEGIN ISOLATION LEVEL READ COMMITTED");
  }

  @Override
  List<Sql> beginSnapshot() {
    return List.of(Sql.of("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"));
  }

  @Override
  List<Sql> advanceNumbering(Table table) {
    return List.of(
        Sql.of(
            "SELECT setval(s, greatest(nextval(s), (SELECT max(id) FROM "
                + name(table)
                + "))) FROM pg_get_serial_sequence(?, 'id') s",
            name(table)));
  }
}
