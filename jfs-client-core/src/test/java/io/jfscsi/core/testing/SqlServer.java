package io.jfscsi.core.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/**
 * A real PostgreSQL or MariaDB on a loopback port and a Unix socket, shared by the tests of one
 * JVM. Neither syncs to disk.
 */
public final class SqlServer {
  public static final String USER = "jfs";
  public static final String PASSWORD = "sql-test-secret";
  private static SqlServer postgres;
  private static SqlServer mariadb;

  private final boolean isPostgres;
  private final Path folder = ServerProcess.scratchFolder("sql");
  private final int port = ServerProcess.freePort();
  private final AtomicInteger volumes = new AtomicInteger();
  private final Certificates certificates;
  private final ServerProcess process;

  private SqlServer(boolean isPostgres) {
    this.isPostgres = isPostgres;
    try {
      certificates = Certificates.createIn(folder);
      process =
          new ServerProcess(
              folder, port, Map.of(), isPostgres ? preparePostgres() : prepareMariadb());
    } catch (IOException | InterruptedException e) {
      throw new IllegalStateException(e);
    }
    Runtime.getRuntime()
        .addShutdownHook(
            new Thread(() -> {
              process.close();
              ServerProcess.deleteFolder(folder);
            }));
    await()
        .ignoreExceptions()
        .atMost(Duration.ofMinutes(2))
        .untilAsserted(() -> execute("SELECT 1"));
  }

  public static synchronized SqlServer postgres() {
    if (postgres == null) {
      postgres = new SqlServer(true);
    }
    return postgres;
  }

  public static synchronized SqlServer mariadb() {
    if (mariadb == null) {
      mariadb = new SqlServer(false);
    }
    return mariadb;
  }

  public int port() {
    return port;
  }

  /** Who signed the certificate that the server shows to a client that asks for TLS. */
  public Path authority() {
    return certificates.authority();
  }

  /** The URL of a schema or database that nobody has used yet. */
  public String newUrl() {
    return newUrl(port);
  }

  /** The same, through a proxy on another loopback port. */
  public String newUrl(int proxyPort) {
    return url(isPostgres ? "127.0.0.1:" + proxyPort : "(127.0.0.1:" + proxyPort + ")", "");
  }

  /** The same, through the Unix socket. */
  public String newSocketUrl() {
    return isPostgres
        ? url("", "&host=" + folder + "&port=" + port)
        : url("unix(" + folder.resolve("socket") + ")", "");
  }

  private String url(String server, String options) {
    String name = "volume" + volumes.incrementAndGet();
    execute("CREATE SCHEMA " + name);
    String place = USER + ":" + PASSWORD + "@" + server + "/";
    return isPostgres
        ? "postgres://" + place + "postgres?sslmode=disable" + options + "&search_path=" + name
        : "mysql://" + place + name;
  }

  /** A plain connection to the tables behind one of those URLs, for the caller to close. */
  public Connection connect(String url) throws SQLException {
    String name = url.substring(url.lastIndexOf("volume"));
    return open(isPostgres ? "postgres?currentSchema=" + name : name);
  }

  private Connection open(String database) throws SQLException {
    return DriverManager.getConnection(
        "jdbc:" + (isPostgres ? "postgresql" : "mariadb") + "://127.0.0.1:" + port + "/" + database,
        USER,
        PASSWORD);
  }

  public void execute(String sql) {
    try (Connection connection = open(isPostgres ? "postgres" : "");
        Statement statement = connection.createStatement()) {
      statement.execute(sql);
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  private List<String> preparePostgres() throws IOException {
    Path programs;
    try (Stream<Path> versions = Files.list(Path.of("/usr/lib/postgresql"))) {
      programs = versions.max(Comparator.naturalOrder()).orElseThrow().resolve("bin");
    }
    Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxrwxrwx"));
    Files.writeString(folder.resolve("password"), PASSWORD);
    // The server wants a key file of its own user's.
    Files.writeString(folder.resolve("server.pem"), Files.readString(certificates.key()));
    run(
        unprivileged(
            programs + "/initdb",
            "-D",
            "data",
            "-U",
            USER,
            "--pwfile=password",
            "--auth=md5",
            "--encoding=UTF8",
            "--locale=C",
            "--no-sync"));
    run(unprivileged("install", "-m600", "server.pem", "data/server.key"));
    return unprivileged(
        programs + "/postgres",
        "-l",
        "-c",
        "ssl_cert_file=" + certificates.certificate(),
        "-D",
        "data",
        "-h",
        "127.0.0.1",
        "-p",
        Integer.toString(port),
        "-k",
        folder.toString(),
        "-F",
        "-c",
        "max_connections=200",
        "-c",
        "deadlock_timeout=100ms");
  }

  /** PostgreSQL refuses to run as root. */
  private static List<String> unprivileged(String... command) {
    var all =
        new ArrayList<String>(
            System.getProperty("user.name").equals("root")
                ? List.of("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")
                : List.of());
    all.addAll(List.of(command));
    return all;
  }

  private List<String> prepareMariadb() throws IOException {
    List<String> common =
        List.of(
            "--no-defaults",
            "--datadir=" + folder.resolve("data"),
            "--user=" + System.getProperty("user.name"),
            "--innodb-log-file-size=16M",
            "--innodb-flush-method=nosync",
            "--innodb-flush-log-at-trx-commit=2",
            "--innodb-file-per-table=0",
            "--debug-no-sync",
            "--skip-name-resolve");
    run(
        Stream.concat(
                Stream.of("mariadb-install-db"),
                Stream.concat(common.stream(), Stream.of("--skip-test-db")))
            .toList());
    Path grant =
        Files.writeString(
            folder.resolve("grant.sql"),
            "GRANT ALL ON *.* TO "
                + USER
                + " IDENTIFIED BY '"
                + PASSWORD
                + "' WITH GRANT OPTION;\n");
    var command = new ArrayList<>(List.of("/usr/sbin/mariadbd"));
    command.addAll(common);
    command.addAll(
        List.of(
            "--bind-address=127.0.0.1",
            "--ssl-cert=" + certificates.certificate(),
            "--ssl-key=" + certificates.key(),
            "--port=" + port,
            "--socket=" + folder.resolve("socket"),
            "--init-file=" + grant));
    return command;
  }

  private void run(List<String> command) throws IOException {
    Process setup =
        new ProcessBuilder(command).directory(folder.toFile()).redirectErrorStream(true).start();
    String output = new String(setup.getInputStream().readAllBytes(), UTF_8);
    if (setup.onExit().join().exitValue() != 0) {
      throw new IOException(command + " failed: " + output);
    }
  }
}
