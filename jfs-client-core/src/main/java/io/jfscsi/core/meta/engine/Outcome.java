package io.jfscsi.core.meta.engine;

import java.util.Map;

/** What became of a commit. */
public sealed interface Outcome {
  /**
   * It was applied, once. The results of its writes are missing if the first reply was lost.
   *
   * @param chunkLengths the number of records in each list that was appended to
   */
  record Applied(Values results, Map<Key.Chunk, Integer> chunkLengths) implements Outcome {}

  /**
   * It was not applied and never will be.
   *
   * @param current the present values behind the checks that failed; may be empty if the engine
   *     lost a race and the commit is simply worth another try
   */
  record Conflict(Values current) implements Outcome {}

  /** It was not applied, because a process with a higher epoch has taken the session over. */
  record Fenced() implements Outcome {}
}
