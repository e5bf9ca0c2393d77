package io.jfscsi.core.meta.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.MetadataFixture;
import io.jfscsi.core.meta.connect.Engines;
import io.jfscsi.core.meta.engine.Commit;
import io.jfscsi.core.meta.engine.Counter;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.EngineOptions;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Outcome;
import io.jfscsi.core.meta.engine.Receipt;
import io.jfscsi.core.meta.engine.Write;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.testing.Certificates;
import io.jfscsi.core.testing.FaultProxy;
import io.jfscsi.core.testing.SqlServer;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the engine does when a database server, or the way to it, lets it down. */
abstract class ServerFaultsContract extends MetadataFixture {
  private static final Key.Count SPACE = new Key.Count(Counter.USED_SPACE);
  private static final Key.Count TRASH = new Key.Count(Counter.TRASH);
  private static final Write MARKED = new Write.Put<>(new Key.Note("a", "b"), "marked");
  private static final EngineOptions IMPATIENT =
      EngineOptions.DEFAULTS.withRetryBudget(Duration.ofMillis(1));

  @AutoClose final FaultProxy proxy = new FaultProxy(server().port());

  abstract SqlServer server();

  /** Makes a user with the test password, who may do anything. */
  abstract String createUser(String user);

  /** The URL with options that demand TLS and trust only this authority. */
  abstract String verifying(String url, Path authority);

  @Override
  protected String url() {
    return server().newUrl();
  }

  private String proxied() {
    return url.replace(":" + server().port(), ":" + proxy.port());
  }

  void execute(String sql) throws SQLException {
    try (Connection connection = server().connect(url);
        Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  long number(String query) throws SQLException {
    try (Connection connection = server().connect(url);
        Statement statement = connection.createStatement();
        ResultSet rows = statement.executeQuery(query)) {
      assertThat(rows.next()).isTrue();
      return rows.getLong(1);
    }
  }

  @Test
  void aCommitWhoseReplyIsLostAppliesOnce() throws FsException {
    Engine far = connect(proxied());
    for (int sequence = 1; sequence <= 3; sequence++) {
      proxy.dropReplyTo("marked");
      var commit =
          new Commit(
              List.of(), List.of(MARKED, new Write.Add(TRASH, 1)), new Receipt(99, 1, 0, sequence));
      assertThat(far.commit(commit)).isInstanceOf(Outcome.Applied.class);
    }
    assertThat(proxy.droppedReplies()).isEqualTo(3);
    assertThat(engine.get(TRASH)).isEqualTo(3);
  }

  @Test
  void writersRideOutCuts() throws Exception {
    writeThrough(client(connect(proxied()), TOOL), Collections.nCopies(8, proxy::cut));
  }

  @Test
  void anOutageBeyondTheBudgetEndsInEioAndTheClientThenGoesOn() throws FsException {
    try (Engine impatient = Engines.open(proxied(), IMPATIENT)) {
      proxy.refuse();
      refuses(Errno.EIO, () -> impatient.get(new Key.Inode(TOP)));
      refuses(Errno.EIO, () -> Engines.open(proxied(), EngineOptions.DEFAULTS));
      proxy.resume();
      await()
          .atMost(Duration.ofMinutes(1))
          .ignoreExceptions()
          .until(() -> attr(TOP).equals(impatient.get(new Key.Inode(TOP))));
    }
  }

  @Test
  void aRefusedLoginAfterALostReplyLeavesTheCommitsFateUnknown() throws FsException {
    server().execute(createUser("leaver"));
    try (Engine locked =
        Engines.open(
            proxied().replace("//" + SqlServer.USER, "//leaver"),
            EngineOptions.DEFAULTS.withRetryBudget(Duration.ofSeconds(1)))) {
      server().execute("DROP USER leaver");
      proxy.dropReplyTo("marked");
      refuses(Errno.EIO, () -> locked.commit(Commit.of(MARKED)));
    }
  }

  @Test
  void aWrongPasswordIsRefusedAndNeverShown() {
    assertThatThrownBy(() -> connect(url.replace(SqlServer.PASSWORD, "mis@typed")))
        .hasMessageNotContaining("typed")
        .isInstanceOfSatisfying(
            FsException.class, e -> assertThat(e.errno()).isEqualTo(Errno.EACCES));
  }

  @Test
  void thePasswordMayComeFromTheEnvironment() throws FsException {
    try (Engine quiet =
        Engines.open(
            url.replace(":" + SqlServer.PASSWORD, ""),
            EngineOptions.DEFAULTS.withEnvironment(Map.of("META_PASSWORD", SqlServer.PASSWORD)))) {
      assertThat(quiet.isEmpty()).isFalse();
    }
  }

  @Test
  void aUnixSocketLeadsToTheServer() throws FsException {
    assertThat(connect(server().newSocketUrl()).isEmpty()).isTrue();
  }

  @Test
  void tlsTrustsOnlyTheNamedAuthority(@TempDir Path folder) throws Exception {
    assertThat(connect(verifying(url, server().authority())).isEmpty()).isFalse();
    Path stranger = Certificates.createIn(folder).authority();
    assertThatThrownBy(() -> connect(verifying(url, stranger)))
        .isInstanceOf(FsException.class)
        .hasMessageContaining("cert");
    refuses(Errno.EINVAL, () -> connect(verifying(url, folder.resolve("absent"))));
  }

  @Test
  void aPrefixKeepsTwoVolumesApartInOneDatabase() throws FsException {
    Engine second = connect(url + (url.contains("?") ? "&" : "?") + "table_prefix=second");
    assertThat(second.isEmpty()).isTrue();
    second.prepare();
    second.commit(Commit.of(MARKED));
    second.destroy();
    assertThat(engine.get(new Key.Note("a", "b"))).isNull();
    assertThat(engine.get(new Key.Inode(TOP))).isNotNull();
  }

  @Test
  void theTotalsReachTheRowsThatJuiceFsReads() throws FsException {
    write(file(TOP, "f"), 0, 10_000);
    long total = engine.get(SPACE);
    assertThat(total).isPositive();
    await()
        .atMost(Duration.ofMinutes(1))
        .until(() -> number("SELECT value FROM jfs_counter WHERE name='usedSpace'") == total);
    assertThat(engine.get(SPACE)).isEqualTo(total);
  }

  @Test
  void aSessionBringsAnOlderReleasesTablesUpToDate() throws Exception {
    long file = file(TOP, "f");
    Attr before = attr(file);
    execute("ALTER TABLE jfs_node DROP COLUMN tier_id");
    execute("DROP TABLE jfs_detached_node");
    Engine late = connect(url);
    assertThat(client(late, TOOL).attributes().fetch(file)).isEqualTo(before);
    assertThat(late.get(new Key.Detached(file))).isNull();
  }
}
