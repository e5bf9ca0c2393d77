package io.jfscsi.core.meta.engine;

import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Answers to queries, each of its own type. */
public final class Values {
  private final Map<Query<?>, @Nullable Object> answers;

  public Values() {
    answers = new HashMap<>();
  }

  /** With room for so many answers. */
  public Values(int expected) {
    answers = HashMap.newHashMap(expected);
  }

  /** Records an answer; null says that the record is absent. */
  public <V> void put(Query<V> query, @Nullable V value) {
    answers.put(query, value);
  }

  public void putAll(Values other) {
    answers.putAll(other.answers);
  }

  /** Takes over one of another's answers. */
  public void copy(Query<?> query, Values from) {
    answers.put(query, from.answers.get(query));
  }

  public void remove(Query<?> query) {
    answers.remove(query);
  }

  public boolean has(Query<?> query) {
    return answers.containsKey(query);
  }

  @SuppressWarnings("unchecked") // Only put adds answers.
  public <V> @Nullable V get(Query<V> query) {
    return (V) answers.get(query);
  }

  public <V> V get(Query<V> query, V ifAbsent) {
    V value = get(query);
    return value == null ? ifAbsent : value;
  }

  public <K extends Key<V>, V> Map<K, V> members(Group<K, V> group) {
    return get(group, Map.of());
  }

  public void forEach(BiConsumer<Query<?>, @Nullable Object> action) {
    answers.forEach(action);
  }

  public Set<Query<?>> queries() {
    return Collections.unmodifiableSet(answers.keySet());
  }
}
