package io.jfscsi.csi.controller;

import static io.jfscsi.core.meta.Caller.ROOT;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.FsException;
import io.jfscsi.core.cache.Block;
import io.jfscsi.core.meta.Contents;
import io.jfscsi.core.meta.Listings;
import io.jfscsi.core.meta.Metadata;
import io.jfscsi.core.meta.NewNode;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.Node;
import io.jfscsi.core.meta.record.QuotaId;
import io.jfscsi.core.meta.record.Slice;
import io.jfscsi.core.meta.record.Time;
import io.jfscsi.core.store.ObjectInfo;
import io.jfscsi.core.volume.Volume;
import io.jfscsi.core.volume.VolumeOptions;
import io.jfscsi.csi.common.settings.VolumePath;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Reads and writes small files of a file system as a client would, with a new session each time.
 */
record StoredFiles(String url) {
  interface Work<T> {
    T on(Volume volume) throws FsException;
  }

  <T> T with(Work<T> work) {
    try (Volume volume = Volume.open(url, VolumeOptions.forTool(false))) {
      return work.on(volume);
    } catch (FsException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Each file holds its own path. */
  void write(String... paths) {
    with(volume -> {
      for (String text : paths) {
        VolumePath path = VolumePath.parse(text);
        Metadata meta = volume.meta();
        long parent = meta.trees().mkdirs(ROOT, path.parent().relative(), 0777).inode();
        long file =
            meta.namespace()
                .create(ROOT, parent, Bytes.of(path.name()), NewNode.file(0640, 0))
                .inode();
        byte[] data = text.getBytes(UTF_8);
        long id = meta.contents().newSliceId();
        try (Arena arena = Arena.ofShared()) {
          volume
              .blocks()
              .upload(
                  Block.at(id, data.length, 0, volume.blocks().blockSizeBytes()),
                  arena.allocateFrom(JAVA_BYTE, data),
                  0);
        }
        meta.contents()
            .commit(
                ROOT,
                file,
                List.of(new Contents.Placed(0, new Slice(0, id, data.length, 0, data.length))),
                Time.now());
      }
      return paths;
    });
  }

  String read(String path) {
    return with(volume -> {
      Slice slice =
          volume
              .meta()
              .contents()
              .open(volume.meta().trees().resolve(ROOT, path).inode())
              .firstChunk()
              .getFirst();
      try (Arena arena = Arena.ofShared()) {
        MemorySegment data = arena.allocate(slice.length());
        volume.blocks().readSlice(slice.id(), slice.sizeBytes(), 0, data);
        return new String(data.toArray(JAVA_BYTE), UTF_8);
      }
    });
  }

  /**
   * The paths of all files, and with a final slash of all empty directories, but for the
   * controller's own.
   */
  List<String> tree() {
    List<String> paths = with(volume -> below(volume.meta(), Inodes.ROOT, ""));
    return paths.stream()
        .filter(path -> !path.matches("\\.jfs-csi/(building/|deleting/)?|\\.snapshots/"))
        .sorted()
        .toList();
  }

  private static List<String> below(Metadata meta, long directory, String prefix)
      throws FsException {
    List<String> paths = new ArrayList<>();
    for (Listings.Item item :
        meta.listings().page(ROOT, directory, Bytes.EMPTY, 1000, true).items()) {
      String path = prefix + item.name();
      paths.addAll(
          item.attr().isDirectory()
              ? below(meta, item.entry().inode(), path + "/")
              : List.of(path));
    }
    return paths.isEmpty() && !prefix.isEmpty() ? List.of(prefix) : paths;
  }

  Node node(String path) {
    return with(volume -> volume.meta().trees().resolve(ROOT, path));
  }

  /** 0 if the directory has no quota. */
  long quota(String path) {
    long inode = node(path).inode();
    return with(volume ->
        Optional.ofNullable(volume.meta().quotas().get(QuotaId.directory(inode)))
            .map(quota -> quota.limits().spaceBytes())
            .orElse(0L));
  }

  List<String> objects(String prefix) {
    return with(volume ->
        volume.store().list(prefix, "", 1000).objects().stream().map(ObjectInfo::key).toList());
  }
}
