package io.jfscsi.e2e.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.jfscsi.e2e.fixture.Command;
import io.jfscsi.e2e.fixture.Mount;
import io.jfscsi.e2e.fixture.PostgresOnFolder;
import io.jfscsi.e2e.fixture.Rig;
import io.jfscsi.e2e.fixture.TestVolume;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** PostgreSQL with its data directory on a mount. */
class PostgresOnMountTest {

  private static final String BOOKS_BALANCE =
      """
      select (select sum(abalance) from pgbench_accounts) = sum(delta)
         and (select sum(tbalance) from pgbench_tellers) = sum(delta)
         and (select sum(bbalance) from pgbench_branches) = sum(delta)
      from pgbench_history
      """;

  @AutoClose final Rig rig = new Rig();

  @Test
  void recoversEveryCommitOnASecondMountAfterLosingTheFirst() throws IOException {
    TestVolume volume = rig.format("--trash-days=0");
    Mount lost = volume.mount();
    PostgresOnFolder.initialize(lost.resolve("data"));
    PostgresOnFolder first = PostgresOnFolder.start(rig, lost.resolve("data"));
    first.program("pgbench", "--initialize", "postgres").output();
    rig.start(
        first.program("pgbench", "--client=4", "--time=600", "postgres"),
        rig.folder().resolve("log"));
    await().atMost(Duration.ofMinutes(2)).until(() -> commits(first) >= 200);
    long acknowledged = commits(first);

    var serverProcesses = first.server().descendants().toList();
    lost.abort();
    Command.kill(first.server().toHandle());
    serverProcesses.forEach(ProcessHandle::destroyForcibly);

    Mount second = volume.mount();
    Files.deleteIfExists(second.resolve("data/postmaster.pid")); // Its pid is another host's.
    PostgresOnFolder recovered = PostgresOnFolder.start(rig, second.resolve("data"));

    assertThat(commits(recovered)).isGreaterThanOrEqualTo(acknowledged);
    assertThat(recovered.query(BOOKS_BALANCE)).isEqualTo("t");
    recovered.program("pg_amcheck", "--install-missing", "--heapallindexed", "postgres").output();
    recovered.stop();
    recovered.program("pg_checksums", "--check", second.resolve("data")).output();
  }

  private static long commits(PostgresOnFolder postgres) {
    return Long.parseLong(postgres.query("select count(*) from pgbench_history"));
  }
}
