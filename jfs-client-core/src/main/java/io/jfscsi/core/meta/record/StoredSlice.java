package io.jfscsi.core.meta.record;

/** A slice in the object store. The two numbers name its blocks. */
public record StoredSlice(long id, int sizeBytes) {}
