package io.jfscsi.core.store.http;

import java.lang.foreign.MemorySegment;
import java.time.Duration;
import org.apache.hc.core5.http.ClassicHttpRequest;

/**
 * A request that is safe to send twice.
 *
 * @param silence how long the server may send nothing
 * @param timeout how long the whole exchange may take
 */
public record Request(
    ClassicHttpRequest head, MemorySegment body, Duration silence, Duration timeout) {
  public static final MemorySegment NO_BODY = MemorySegment.NULL;
}
