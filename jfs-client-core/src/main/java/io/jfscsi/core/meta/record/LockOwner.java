package io.jfscsi.core.meta.record;

/** Who holds a lock: a session, and the kernel's owner token within it. */
public record LockOwner(long session, long token) {}
