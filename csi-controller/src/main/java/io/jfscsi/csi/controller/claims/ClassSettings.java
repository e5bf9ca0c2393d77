package io.jfscsi.csi.controller.claims;

import io.jfscsi.core.FsException;
import io.jfscsi.csi.common.settings.Fields;
import io.jfscsi.csi.common.settings.MountOptions;
import io.jfscsi.csi.common.settings.VolumePath;
import io.jfscsi.csi.common.settings.VolumeSettings;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A StorageClass's parameters and mount options, which may hold templates. */
public record ClassSettings(Map<String, String> parameters, List<String> mountOptions) {
  /** Keys that Kubernetes adds or interprets itself. */
  public static final String RESERVED = "csi.storage.k8s.io/";

  private static final String PATH_PATTERN = "pathPattern";

  /** The attributes of a new PV, with every template filled in. */
  public Map<String, String> attributesFor(String volumeName, Templates templates)
      throws FsException {
    var fields = new Fields("the StorageClass's parameter", parameters);
    Map<String, String> attributes = new TreeMap<>();
    for (Map.Entry<String, String> parameter : parameters.entrySet()) {
      String key = parameter.getKey().strip();
      if (!key.startsWith(RESERVED)
          && !List.of(PATH_PATTERN, VolumeSettings.SUB_PATH, VolumeSettings.MOUNT_OPTIONS)
              .contains(key)) {
        attributes.put(key, templates.expand(parameter.getValue()));
      }
    }
    Optional<String> pattern =
        fields.text(VolumeSettings.SUB_PATH).or(() -> fields.text(PATH_PATTERN));
    String directory = pattern.isPresent() ? templates.expandPath(pattern.get()) : volumeName;
    attributes.put(VolumeSettings.SUB_PATH, VolumePath.parse(directory).relative());
    String options = expandOptions(fields.text(VolumeSettings.MOUNT_OPTIONS).orElse(""), templates);
    if (!options.isEmpty()) {
      attributes.put(VolumeSettings.MOUNT_OPTIONS, options);
    }
    return attributes;
  }

  /** Sentences for events, about keys that have no effect. A misspelt pattern is the usual one. */
  public List<String> notices() {
    var known =
        List.of(
            PATH_PATTERN, VolumeSettings.SUB_PATH, VolumeSettings.MOUNT_OPTIONS, "secretFinalizer");
    return parameters.keySet().stream()
        .map(String::strip)
        .filter(
            key -> !key.startsWith(RESERVED) && !key.startsWith("juicefs/") && !known.contains(key))
        .sorted()
        .map(key -> "the StorageClass's parameter '" + key + "' is unknown")
        .toList();
  }

  /** The provisioner copies the class's options into the PV as they are; only templates need us. */
  private String expandOptions(String ofParameter, Templates templates) throws FsException {
    List<String> items = new ArrayList<>(split(ofParameter));
    split(String.join(",", mountOptions)).stream().filter(Templates::appearIn).forEach(items::add);
    List<String> expanded = new ArrayList<>();
    for (String item : items) {
      expanded.add(templates.expand(item));
      Matcher subdir = Pattern.compile("(?i)[-\\s]*subdir[=\\s]+(.*)").matcher(item);
      if (subdir.matches()) {
        templates.expandPath(subdir.group(1));
      }
    }
    return MountOptions.parse(expanded).toString();
  }

  private static List<String> split(String options) {
    return List.of(options.split("[,\\n]", -1));
  }
}
