package io.jfscsi.csi.common.settings;

import static java.util.stream.Collectors.joining;

import io.fabric8.kubernetes.api.model.Quantity;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ContainerNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.dataformat.yaml.YAMLMapper;

/**
 * The ConfigMap's {@code config.yaml}.
 *
 * @param notices sentences for events, about keys that have no effect
 */
public record DriverConfig(boolean enableSetQuota, List<JsonNode> patches, List<String> notices) {
  public static final DriverConfig DEFAULTS = new DriverConfig(true, List.of(), List.of());

  // Strict, because a selector with a misspelt term would otherwise match every volume.
  private static final ObjectMapper YAML =
      YAMLMapper.builder()
          .enable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
          .enable(DeserializationFeature.ACCEPT_SINGLE_VALUE_AS_ARRAY)
          .build();
  private static final Pattern VARIABLE = Pattern.compile("\\$\\{([A-Z_]+)}");
  private static final Set<String> ACCUMULATING =
      Set.of("volumes", "volumeMounts", "volumeDevices");

  public static DriverConfig parse(String yaml) throws FsException {
    try {
      JsonNode root = YAML.readTree(yaml);
      dropEmptyItems(root);
      if (!root.isObject() && !root.isMissingNode() && !root.isNull()) {
        throw invalid("it must be a map");
      }
      JsonNode list = root.path("mountPodPatch");
      List<JsonNode> patches =
          list.isArray() || list.isMissingNode() ? list.valueStream().toList() : List.of(list);
      for (JsonNode entry : patches) {
        check(entry);
      }
      var switches = new HashMap<String, String>();
      switches.put("enableSetQuota", root.path("enableSetQuota").asString("true"));
      return new DriverConfig(
          new Fields("the ConfigMap's key", switches).flag("enableSetQuota"),
          patches,
          notices(root, patches));
    } catch (JacksonException e) {
      throw invalid(describe(e));
    }
  }

  /** Lays the matching entries over each other, in order, and fills in {@code ${VARIABLES}}. */
  public PodPatch patchFor(Placement placement, Map<String, String> variables) throws FsException {
    ObjectNode sum = YAML.createObjectNode();
    for (JsonNode entry : patches) {
      if (selector(entry, "pvcSelector").matchesClaim(placement)
          && selector(entry, "nodeSelector").matches(placement.nodeLabels())) {
        entry.properties().forEach(field -> lay(sum, field.getKey(), field.getValue()));
      }
    }
    try {
      return YAML.treeToValue(expand(sum, variables), PodPatch.class);
    } catch (JacksonException e) {
      throw invalid(describe(e));
    }
  }

  /** Replaces each known {@code ${VARIABLE}}, once: what it stands for is not searched again. */
  public static String expand(String text, Map<String, String> variables) {
    return VARIABLE
        .matcher(text)
        .replaceAll(found ->
            Matcher.quoteReplacement(variables.getOrDefault(found.group(1), found.group())));
  }

  private static JsonNode expand(JsonNode node, Map<String, String> variables) {
    if (node.isObject()) {
      ObjectNode copy = YAML.createObjectNode();
      node.forEachEntry((name, value) -> copy.set(name, expand(value, variables)));
      return copy;
    }
    if (node.isArray()) {
      ArrayNode copy = YAML.createArrayNode();
      node.forEach(item -> copy.add(expand(item, variables)));
      return copy;
    }
    return node.isString() ? YAML.stringNode(expand(node.asString(), variables)) : node;
  }

  /** What is left of a key or an item whose value was commented out. */
  private static void dropEmptyItems(JsonNode node) {
    if (node instanceof ContainerNode<?> container) {
      container.removeNulls().forEach(DriverConfig::dropEmptyItems);
    }
  }

  private static void lay(ObjectNode sum, String field, JsonNode value) {
    if (!ACCUMULATING.contains(field)) {
      sum.set(field, value);
      return;
    }
    ArrayNode all = sum.withArrayProperty(field);
    List<JsonNode> taken = all.valueStream().map(item -> item.path("name")).toList();
    value.valueStream().filter(item -> !taken.contains(item.path("name"))).forEach(all::add);
  }

  private static PatchSelector selector(JsonNode entry, String name) {
    JsonNode terms = entry.hasNonNull(name) ? entry.get(name) : YAML.createObjectNode();
    return YAML.treeToValue(terms, PatchSelector.class);
  }

  private static void check(JsonNode entry) throws FsException {
    if (!entry.isObject()) {
      throw invalid("each entry of 'mountPodPatch' must be a map");
    }
    selector(entry, "pvcSelector");
    selector(entry, "nodeSelector");
    PodPatch patch = YAML.treeToValue(entry, PodPatch.class);
    MountOptions.parse(patch.mountOptions());
    patch.deleteDelay();
    patch.cleanCache();
    if (patch.resources() != null) {
      checkAmounts(patch.resources().getRequests());
      checkAmounts(patch.resources().getLimits());
    }
    for (PodPatch.Cache cache : patch.cacheDirs()) {
      cache.toCacheDir();
    }
  }

  private static void checkAmounts(Map<String, Quantity> resources) throws FsException {
    for (Map.Entry<String, Quantity> resource : resources.entrySet()) {
      if (!Fields.isQuantity(resource.getValue().toString())) {
        throw invalid(
            "the resource '" + resource.getKey() + "' must be a quantity, such as 500m or 2Gi");
      }
    }
  }

  private static List<String> notices(JsonNode root, List<JsonNode> patches) {
    Set<String> known = new HashSet<>(Set.of("pvcSelector", "nodeSelector"));
    Arrays.stream(PodPatch.class.getRecordComponents())
        .map(RecordComponent::getName)
        .forEach(known::add);
    List<String> unused = new ArrayList<>(root.propertyNames());
    unused.removeAll(List.of("mountPodPatch", "enableSetQuota"));
    patches.forEach(entry ->
        entry.propertyNames().stream().filter(n -> !known.contains(n)).forEach(unused::add));
    return unused.stream()
        .distinct()
        .map(key -> "the ConfigMap's key '" + key + "' has no effect")
        .toList();
  }

  private static String describe(JacksonException e) {
    String path =
        e.getPath().stream()
            .map(JacksonException.Reference::getPropertyName)
            .filter(Objects::nonNull)
            .collect(joining("."));
    if (!path.isEmpty()) {
      return "'" + path + "' is unknown or has a value of the wrong kind";
    }
    if (e.getCause() instanceof MarkedYamlEngineException syntax) {
      return syntax.getProblemMark().map(mark -> "line " + (mark.getLine() + 1) + ": ").orElse("")
          + syntax.getProblem();
    }
    return e.getCause() instanceof IllegalArgumentException cause
        ? String.valueOf(cause.getMessage())
        : String.valueOf(e.getOriginalMessage()).lines().findFirst().orElse("it is not YAML");
  }

  private static FsException invalid(String problem) {
    return new FsException(Errno.EINVAL, "the ConfigMap's config.yaml is invalid: " + problem);
  }
}
