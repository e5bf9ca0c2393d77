package io.jfscsi.core.meta;

import static org.assertj.core.api.Assertions.assertThat;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.record.Limits;
import io.jfscsi.core.meta.record.Node;
import io.jfscsi.core.meta.record.QuotaId;
import io.jfscsi.core.meta.record.Slice;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Seeded random operations from two clients, against a map of paths and then the audit. */
abstract class ModelRules extends MetadataFixture {
  private static final List<String> NAMES = List.of("a", "b", "c");

  private final Map<Key.Edge, Node> model = new HashMap<>();
  private final List<Long> directories = new CopyOnWriteArrayList<>(List.of(TOP));
  private final List<Long> files = new CopyOnWriteArrayList<>();

  private static <T> T pick(Random random, List<T> items) {
    return items.get(items.size() - 1 - random.nextInt(Math.min(5, items.size())));
  }

  private Key.Edge edge(Random random) {
    return new Key.Edge(
        random.nextInt(4) == 0 ? TOP : pick(random, directories), name(pick(random, NAMES)));
  }

  /** Runs one operation, and tells how it changes the names if it succeeded. */
  private Runnable step(Metadata client, Random random) throws FsException {
    Namespace namespace = client.namespace();
    Key.Edge at = edge(random);
    Key.Edge to = edge(random);
    long file = pick(random, files);
    switch (random.nextInt(13)) {
      case 0, 1, 2 -> {
        boolean directory = random.nextInt(3) == 0;
        Node node =
            namespace.create(
                random.nextBoolean() ? ROOT : ALICE,
                at.parent(),
                at.name(),
                directory ? NewNode.directory(0777, 0) : NewNode.file(0666, 0));
        (directory ? directories : files).add(node.inode());
        return () -> assertThat(model.put(at, node)).isNull();
      }
      case 3 -> {
        Node node = namespace.link(ROOT, file, at.parent(), at.name());
        return () -> assertThat(model.put(at, node)).isNull();
      }
      case 4 -> {
        Node node =
            random.nextBoolean()
                ? namespace.unlink(ROOT, at.parent(), at.name())
                : namespace.rmdir(ROOT, at.parent(), at.name());
        directories.remove(node.inode());
        return () -> assertThat(model.remove(at)).extracting(Node::inode).isEqualTo(node.inode());
      }
      case 5, 6, 7 -> {
        int flags = random.nextInt(3);
        namespace.rename(ROOT, at.parent(), at.name(), to.parent(), to.name(), flags);
        return () -> renameInModel(at, to, flags);
      }
      case 8 ->
          write(
              client,
              file,
              random.nextLong(3) * Slice.CHUNK_BYTES + random.nextInt(9000),
              random.nextInt(1, 9000));
      case 9 ->
          client
              .attributes()
              .set(
                  ROOT,
                  file,
                  new AttrChange()
                      .length(random.nextInt(2 * Slice.CHUNK_BYTES))
                      .uid(random.nextInt(3)));
      case 10 ->
          client
              .contents()
              .copyRange(
                  ROOT,
                  pick(random, files),
                  random.nextInt(5000),
                  file,
                  random.nextInt(5000),
                  20_000);
      case 11 -> {
        Node node = client.trees().copy(ROOT, file, at.parent(), at.name(), true, 0, _ -> {});
        return () -> assertThat(model.put(at, node)).isNull();
      }
      default -> {
        List<Slice> read = client.contents().chunk(file, 0).slices();
        if (!read.isEmpty()) {
          client
              .contents()
              .replace(
                  file, 0, read, 0, List.of(new Slice(0, client.contents().newSliceId(), 1, 0, 1)));
        }
      }
    }
    return () -> {};
  }

  private void renameInModel(Key.Edge from, Key.Edge to, int flags) {
    Node moved = Objects.requireNonNull(model.get(from));
    Node replaced = model.put(to, moved);
    if (replaced != null && (flags == Namespace.EXCHANGE || replaced.inode() == moved.inode())) {
      model.put(from, replaced);
    } else {
      model.remove(from);
    }
  }

  private void run(long seed, int steps, Consumer<Runnable> applied) {
    var random = new Random(seed);
    for (int i = 0; i < steps; i++) {
      try {
        applied.accept(step(random.nextBoolean() ? meta : other, random));
      } catch (FsException refusal) {
        assertThat(refusal.errno())
            .as("%s", refusal)
            .isIn(
                Errno.ENOENT,
                Errno.EEXIST,
                Errno.ESTALE,
                Errno.ENOTEMPTY,
                Errno.EISDIR,
                Errno.ENOTDIR,
                Errno.EINVAL,
                Errno.EPERM);
      }
    }
  }

  private void prepare(int trashDays) throws FsException {
    configure(json -> json.addProperty("TrashDays", trashDays));
    files.add(file(TOP, "first"));
    directories.add(directory(TOP, "limited"));
    meta.quotas().set(QuotaId.directory(TOP), new Limits(0, 0));
    meta.quotas().set(QuotaId.directory(directories.getLast()), new Limits(0, 0));
    other.quotas().all();
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void clientsThatTakeTurnsAgreeWithTheModel(int trashDays) throws FsException {
    prepare(trashDays);
    run(trashDays, Integer.getInteger("steps", 400), Runnable::run);
    for (long directory : directories) {
      for (String name : NAMES) {
        Node expected = model.get(new Key.Edge(directory, name(name)));
        assertThat(engine.get(new Key.Edge(directory, name(name))))
            .isEqualTo(expected == null ? null : expected.entry());
      }
    }
    assertThat(model).hasSizeGreaterThan(10);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void racingClientsLeaveASoundVolume(int trashDays) throws Exception {
    prepare(trashDays);
    // A move between quotas counts its subtree outside the commit, so races may make those drift.
    meta.quotas().delete(QuotaId.directory(directories.getLast()));
    other.quotas().all();
    var applied = new AtomicInteger();
    together(
        IntStream.range(0, 4)
            .<Jobs.Job>mapToObj(seed ->
                () -> run(seed, Integer.getInteger("steps", 100), _ -> applied.incrementAndGet()))
            .toList());
    assertThat(applied).hasValueGreaterThan(10);
  }
}
