package io.jfscsi.core.meta.record;

/** What a name in a directory points to. */
public record Entry(FileType type, long inode) {}
