package io.jfscsi.csi.node.volume;

import com.google.gson.Gson;
import com.google.gson.JsonParseException;
import io.fabric8.kubernetes.api.model.ObjectReference;
import io.jfscsi.csi.node.pod.Launch;
import io.jfscsi.csi.node.pod.Surroundings;
import io.jfscsi.csi.node.pod.VolumeRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Each mounted volume's settings, in root-only files on the node's tmpfs, for the plugin's next
 * run.
 */
public final class SavedVolumes {
  private static final Logger LOG = LoggerFactory.getLogger(SavedVolumes.class);
  private static final Gson JSON = new Gson();
  // No volume's name starts with a dot.
  private static final String UNFINISHED = ".new";

  /** What kubelet asked for last, what is known to work, and whom to tell of events. */
  record Saved(
      VolumeRequest request,
      Surroundings surroundings,
      Launch running,
      Map<String, ObjectReference> podsByTarget) {}

  private final Path directory;

  public SavedVolumes(Path directory) throws IOException {
    this.directory = Files.createDirectories(directory);
    Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwx------"));
    Files.deleteIfExists(directory.resolve(UNFINISHED));
  }

  synchronized void save(Saved volume) throws IOException {
    Path unfinished = Files.writeString(directory.resolve(UNFINISHED), JSON.toJson(volume));
    Files.move(
        unfinished, directory.resolve(volume.request().name()), StandardCopyOption.ATOMIC_MOVE);
  }

  void remove(String name) throws IOException {
    Files.deleteIfExists(directory.resolve(name));
  }

  List<Saved> load() throws IOException {
    List<Saved> volumes = new ArrayList<>();
    try (Stream<Path> files = Files.list(directory)) {
      for (Path file : files.toList()) {
        try {
          Optional.ofNullable(JSON.fromJson(Files.readString(file), Saved.class))
              .ifPresent(volumes::add);
        } catch (JsonParseException e) {
          LOG.error("{} is damaged; restart that volume's pods on this node", file);
        }
      }
    }
    return volumes;
  }
}
