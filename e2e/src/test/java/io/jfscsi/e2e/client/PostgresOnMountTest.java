package io.jfscsi.e2e.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.jfscsi.e2e.fixture.Command;
import io.jfscsi.e2e.fixture.Mount;
import io.jfscsi.e2e.fixture.Rig;
import io.jfscsi.e2e.fixture.TestVolume;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** PostgreSQL with its data directory on a mount. */
class PostgresOnMountTest {
  private static final Path PROGRAMS = Path.of(Command.of("pg_config", "--bindir").output());
  private static final String BOOKS_BALANCE =
      """
      select (select sum(abalance) from pgbench_accounts) = sum(delta)
         and (select sum(tbalance) from pgbench_tellers) = sum(delta)
         and (select sum(bbalance) from pgbench_branches) = sum(delta)
      from pgbench_history
      """;

  @AutoClose final Rig rig = new Rig();
  private Path socketFolder;

  @Test
  void recoversEveryCommitOnASecondMountAfterLosingTheFirst() throws IOException {
    TestVolume volume = rig.format("--trash-days=0");
    Mount lost = volume.mount();
    Command.of("install", "-d", "-o", "nobody", lost.resolve("data")).output();
    program("initdb", "--data-checksums", "--wal-segsize=1", "--no-locale", lost.resolve("data"))
        .output();
    Process server = startServer(lost);
    program("pgbench", "--initialize", "postgres").output();
    rig.start(
        program("pgbench", "--client=4", "--time=600", "postgres"), rig.folder().resolve("log"));
    await().atMost(Duration.ofMinutes(2)).until(() -> commits() >= 200);

    long acknowledged = commits();
    var serverProcesses = server.descendants().toList();
    lost.abort();
    Command.kill(server.toHandle());
    serverProcesses.forEach(ProcessHandle::destroyForcibly);

    Mount second = volume.mount();
    Files.deleteIfExists(second.resolve("data/postmaster.pid")); // Its pid is another host's.
    Process recovered = startServer(second);
    assertThat(commits()).isGreaterThanOrEqualTo(acknowledged);
    assertThat(query(BOOKS_BALANCE)).isEqualTo("t");
    program("pg_amcheck", "--install-missing", "--heapallindexed", "postgres").output();
    recovered.destroy();
    recovered.onExit().join();
    program("pg_checksums", "--check", second.resolve("data")).output();
  }

  private Process startServer(Mount mount) throws IOException {
    socketFolder = rig.folder();
    Command.of("chown", "nobody", socketFolder).output();
    Path log = rig.folder().resolve("postgres.log");
    // An empty -h leaves only the Unix socket, and mmap leaves nothing in /dev/shm after a kill.
    Process server =
        rig.start(
            program("postgres", "-D", mount.resolve("data"), "-h", "", "-k", socketFolder)
                .with("-c", "shared_buffers=4MB", "-c", "dynamic_shared_memory_type=mmap"),
            log);
    await()
        .atMost(Duration.ofMinutes(2))
        .until(() -> !server.isAlive() || program("pg_isready").run().exitCode() == 0);
    assertThat(server.isAlive()).as(Files.readString(log)).isTrue();
    return server;
  }

  private long commits() {
    return Long.parseLong(query("select count(*) from pgbench_history"));
  }

  private String query(String sql) {
    return program("psql", "-XAtc", sql, "postgres").output();
  }

  private Command program(String name, Object... arguments) {
    return Command.of("setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups")
        .with(PROGRAMS.resolve(name), arguments)
        .env("PGHOST", String.valueOf(socketFolder))
        .in(Path.of("/"));
  }
}
