package io.jfscsi.core.meta.engine;

/**
 * Names one attempt to commit, so that it applies at most once and its fate can be learnt later.
 *
 * @param epoch which of the session's successive processes sends it, from 1
 * @param lane at most one commit is in flight on a lane
 * @param sequence positive, below 2^53, and higher than any sent before on this lane
 */
public record Receipt(long session, int epoch, int lane, long sequence) {}
