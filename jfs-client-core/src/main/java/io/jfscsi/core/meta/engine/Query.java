package io.jfscsi.core.meta.engine;

/** Something that an engine can read: one record, or a whole group of them. */
@SuppressWarnings("UnusedTypeParameter") // It types the answer in Values.
public sealed interface Query<V> permits Key, Group {}
