package io.jfscsi.core.meta.engine;

import io.jfscsi.core.Confinement;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;

/**
 * How one client reaches its engine.
 *
 * @param retryBudget how long a call keeps trying during an outage
 * @param waitAtStart whether the first connection does so too, rather than fail at once
 * @param environment variables such as {@code META_PASSWORD}
 */
public record EngineOptions(
    Duration retryBudget, boolean waitAtStart, Map<String, String> environment) {
  public static final EngineOptions DEFAULTS =
      new EngineOptions(Duration.ofMinutes(5), false, System.getenv());

  public EngineOptions withRetryBudget(Duration budget) {
    return new EngineOptions(budget, waitAtStart, environment);
  }

  public EngineOptions waitingAtStart() {
    return new EngineOptions(retryBudget, true, environment);
  }

  public EngineOptions withEnvironment(Map<String, String> variables) {
    return new EngineOptions(retryBudget, waitAtStart, variables);
  }

  /** The password for a URL that has none, or "". */
  public String password() throws FsException {
    String given = environment.getOrDefault("META_PASSWORD", "");
    String file = environment.getOrDefault("META_PASSWORD_FILE", "");
    if (!given.isEmpty() || file.isEmpty()) {
      return given;
    }
    Confinement.refuse(environment, "META_PASSWORD_FILE");
    try {
      return Files.readString(Path.of(file)).strip();
    } catch (IOException e) {
      throw new FsException(Errno.EINVAL, "cannot read META_PASSWORD_FILE " + file, e);
    }
  }

  /** Leaves out the environment, which may hold secrets. */
  @Override
  public String toString() {
    return "engine options with a retry budget of " + retryBudget;
  }
}
