package io.jfscsi.core.meta.engine;

import io.jfscsi.core.FsException;
import org.junit.jupiter.api.Nested;

/** What every engine must do. A subclass supplies only an empty database. */
public abstract class EngineContract {
  /** An engine on a database that holds nothing. */
  protected abstract Engine emptyEngine() throws FsException;

  @Nested
  class Records extends RecordRules {
    @Override
    Engine open() throws FsException {
      return emptyEngine();
    }
  }

  @Nested
  class Commits extends CommitRules {
    @Override
    Engine open() throws FsException {
      return emptyEngine();
    }
  }
}
