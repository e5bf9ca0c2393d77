package io.jfscsi.csi.common.settings;

import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.ResourceRequirements;
import io.fabric8.kubernetes.api.model.ResourceRequirementsBuilder;
import io.jfscsi.core.FsException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The requests and limits that someone set for the client. A limit of 0 means none. */
public record Resources(Map<String, Quantity> requests, Map<String, Quantity> limits) {
  private static final Map<String, Quantity> DEFAULT_REQUESTS =
      Map.of("cpu", new Quantity("100m"), "memory", new Quantity("128Mi"));
  private static final Map<String, Quantity> DEFAULT_LIMITS = Map.of("memory", new Quantity("5Gi"));

  /** All that the author of a PVC can set. */
  public static Resources ofClaim(Map<String, String> annotations) throws FsException {
    return parse(new Fields("the PVC's annotation", annotations));
  }

  static Resources parse(Fields fields) throws FsException {
    var parsed = new Resources(new TreeMap<>(), new TreeMap<>());
    for (String name : List.of("cpu", "memory")) {
      String prefix = "juicefs/mount-" + name;
      fields.quantity(prefix + "-request").ifPresent(value -> parsed.requests.put(name, value));
      fields.quantity(prefix + "-limit").ifPresent(value -> parsed.limits.put(name, value));
    }
    return parsed;
  }

  public Resources overriddenBy(Resources later) {
    return new Resources(merge(requests, later.requests), merge(limits, later.limits));
  }

  /** Fills the gaps with defaults, which give way where they would contradict what is set. */
  public ResourceRequirements withDefaults() {
    Map<String, Quantity> allRequests = merge(DEFAULT_REQUESTS, requests);
    Map<String, Quantity> allLimits = merge(DEFAULT_LIMITS, limits);
    allRequests.values().removeIf(value -> value.getNumericalAmount().signum() < 0);
    allLimits.values().removeIf(value -> value.getNumericalAmount().signum() <= 0);
    for (Map.Entry<String, Quantity> limit : allLimits.entrySet()) {
      Quantity request = allRequests.get(limit.getKey());
      if (request == null || request.compareTo(limit.getValue()) <= 0) {
        continue;
      }
      if (limits.containsKey(limit.getKey())) {
        allRequests.put(limit.getKey(), limit.getValue());
      } else {
        limit.setValue(request);
      }
    }
    return new ResourceRequirementsBuilder()
        .withRequests(allRequests)
        .withLimits(allLimits)
        .build();
  }

  private static Map<String, Quantity> merge(Map<String, Quantity> a, Map<String, Quantity> b) {
    var merged = new TreeMap<>(a);
    merged.putAll(b);
    return merged;
  }
}
