package io.jfscsi.core.meta.record;

/** What a lock request asks for. Only the first two are ever stored. */
public enum LockMode {
  READ,
  WRITE,
  UNLOCK;

  public boolean conflictsWith(LockMode other) {
    return this != UNLOCK && other != UNLOCK && (this == WRITE || other == WRITE);
  }
}
