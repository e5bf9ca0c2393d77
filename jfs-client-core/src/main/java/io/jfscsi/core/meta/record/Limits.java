package io.jfscsi.core.meta.record;

/** A quota's limits. Zero or less is no limit. */
public record Limits(long spaceBytes, long inodes) {
  public static final Limits NEVER_SET = new Limits(-1, -1);
}
