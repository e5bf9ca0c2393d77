package io.jfscsi.core.meta.sql;

import com.zaxxer.hikari.HikariConfig;
import io.jfscsi.core.FsException;
import io.jfscsi.core.UrlText;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.Properties;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** {@code mysql://user:password@(host:3306)/database}, for MySQL and MariaDB. */
final class Mysql extends Dialect {
  private static final String EXAMPLE = "mysql://user:password@(host:3306)/database";
  private static final String AUTHORITY = "tls-ca-cert-file";
  private static final Pattern PLACE =
      Pattern.compile(
          "(?:unix\\((?<socket>.+)\\)|(?:tcp)?\\((?<wrapped>.*)\\)|(?<plain>[^/]*))(?:/(?<database>.*))?");
  private final SqlUrl url;
  private final String server;
  private final String socket;
  private final String database;

  Mysql(SqlUrl url) throws FsException {
    super(url);
    this.url = url;
    url.refuseOptionsBut(
        "tls",
        AUTHORITY,
        "timeout",
        "charset",
        "collation",
        "parseTime",
        "loc",
        "readTimeout",
        "writeTimeout",
        "interpolateParams",
        "allowNativePasswords");
    Matcher place = PLACE.matcher(url.place());
    if (!place.matches()) {
      throw SqlUrl.malformed("no valid host and port", EXAMPLE);
    }
    socket = Objects.requireNonNullElse(place.group("socket"), "");
    if (!socket.isEmpty()) {
      url.refuseIfConfined("a Unix socket");
    }
    String host = place.group(place.group("wrapped") == null ? "plain" : "wrapped");
    server = SqlUrl.server(socket.isEmpty() ? host : "localhost", 3306, EXAMPLE);
    database =
        SqlUrl.database(
            UrlText.unescape(Objects.requireNonNullElse(place.group("database"), "")), EXAMPLE);
  }

  @Override
  String address() {
    return "mysql://" + (socket.isEmpty() ? "(" + server : "unix(" + socket) + ")/" + database;
  }

  @Override
  void configure(HikariConfig pool) throws FsException {
    pool.setDriverClassName("org.mariadb.jdbc.Driver");
    pool.setJdbcUrl("jdbc:mariadb://" + server + "/");
    pool.setUsername(url.user());
    pool.setPassword(url.password());
    // This level takes no gap locks.
    pool.setTransactionIsolation("TRANSACTION_READ_COMMITTED");
    // Unless strict, the server cuts a long value short. A client that vanishes must not keep its
    // locks.
    pool.setConnectionInitSql(
        "SET sql_mode='STRICT_ALL_TABLES,ANSI_QUOTES,PIPES_AS_CONCAT,NO_ENGINE_SUBSTITUTION', wait_timeout=60");
    pool.setKeepaliveTime(30_000);
    Properties driver = pool.getDataSourceProperties();
    driver.setProperty("database", database);
    driver.setProperty("allowMultiQueries", "true");
    driver.setProperty("allowLocalInfile", "false");
    driver.setProperty("allowPublicKeyRetrieval", "true");
    driver.setProperty("connectTimeout", "10000");
    driver.setProperty("socketTimeout", "60000");
    String tls =
        url.has(AUTHORITY)
            ? url.choice("tls", "true")
            : url.choice("tls", "false", "true", "skip-verify");
    driver.setProperty(
        "sslMode",
        switch (tls) {
          case "true" -> "verify-full";
          case "skip-verify" -> "trust";
          default -> "disable";
        });
    if (url.has(AUTHORITY)) {
      driver.setProperty("serverSslCert", url.file(AUTHORITY));
    }
    if (!socket.isEmpty()) {
      driver.setProperty("socketFactory", MysqlSocketFactory.class.getName());
      driver.setProperty(MysqlSocketFactory.PATH, socket);
    }
  }

  @Override
  Fault classify(SQLException error) {
    return switch (error.getErrorCode()) {
      case 1020, 1060, 1062, 1205, 1213 ->
          Fault.RACE; // Changed row, duplicate column or key, lock timeout, deadlock.
      case 1040, 1047, 1053, 1203, 1290, 1836, 1927, 4031 ->
          Fault.OUTAGE; // Busy, stopping, read-only, or hung up.
      case 1044, 1045, 1130, 1142, 1698, 3159 -> Fault.REFUSED;
      case 1049 -> Fault.NO_DATABASE;
      case 1021, 1114, 1406 -> Fault.NO_ROOM; // In the disk, the table or the column.
      default ->
          Objects.requireNonNullElse(error.getSQLState(), "").startsWith("08")
              ? Fault.OUTAGE
              : Fault.OTHER;
    };
  }

  @Override
  String spell(Table.Type type) {
    return switch (type) {
      case INT, NANOS -> "INT";
      case BIG -> "BIGINT";
      case SERIAL -> "BIGINT PRIMARY KEY AUTO_INCREMENT";
      case SMALL_SERIAL -> "INT PRIMARY KEY AUTO_INCREMENT";
      // Each server reads only its own comment. Both collations tell "a" from "A" and from "a ".
      case WORD ->
          "VARCHAR(255) /*M! COLLATE utf8mb4_nopad_bin */ /*!80017 COLLATE utf8mb4_0900_bin */";
      case TEXT -> "MEDIUMTEXT";
      case NAME -> "VARBINARY(255)";
      case PATH -> "VARBINARY(4096)";
      case BLOB -> "MEDIUMBLOB";
    };
  }

  /** In one statement, because a transaction here cannot span two that make things. */
  @Override
  List<Sql> createTable(Table table, String definitions) {
    var all = new StringBuilder(definitions);
    indexes(table)
        .forEach(index ->
            all.append(", %s %s %s".formatted(index.kind(), index.name(), index.columns())));
    return List.of(
        Sql.of(
            "CREATE TABLE IF NOT EXISTS "
                + name(table)
                + " ("
                + all
                + ") ENGINE=InnoDB DEFAULT CHARSET=utf8mb4"));
  }

  @Override
  String listColumns() {
    return "SELECT table_name, column_name FROM information_schema.columns WHERE table_schema=database()";
  }

  @Override
  String lastRowNumber() {
    return "SELECT last_insert_id()";
  }

  /**
   * Above its low 24 bits, UUID_SHORT holds the second in which the server started. Unlike the
   * status tables, it is the same in MySQL and MariaDB.
   */
  @Override
  String serverName() {
    return "SELECT concat('server ', @@server_id, ' since ', (UUID_SHORT() >> 24) & 4294967295)";
  }

  /** In one statement, which the server finishes even if the client is gone. */
  @Override
  List<Sql> dropTogether(List<Table> tables) {
    return List.of(
        Sql.of(
            "DROP TABLE IF EXISTS " + String.join(", ", tables.stream().map(this::name).toList())));
  }

  @Override
  Sql begin() {
    return Sql.of("START TRANSACTION");
  }

  @Override
  List<Sql> beginSnapshot() {
    return List.of(
        Sql.of("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"),
        Sql.of("START TRANSACTION READ ONLY"));
  }

  @Override
  boolean mayFoldText() {
    return true;
  }

  @Override
  String onDuplicate(Table table) {
    return " ON DUPLICATE KEY UPDATE ";
  }

  @Override
  String incoming(String column) {
    return "VALUES(" + column + ")";
  }
}
