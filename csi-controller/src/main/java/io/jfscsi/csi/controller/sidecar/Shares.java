package io.jfscsi.csi.controller.sidecar;

import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.ResourceRequirements;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.csi.common.settings.PodPatch;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The ConfigMap's {@code resourcePercentages}: a sidecar sized after the containers that it serves.
 */
final class Shares {
  private static final Map<String, Quantity> LEAST_LIMITS =
      Map.of("cpu", new Quantity("100m"), "memory", new Quantity("300Mi"));

  private Shares() {}

  /** A resource that the containers do not state stays as it is. */
  static ResourceRequirements apply(
      PodPatch.Percentages shares, List<Container> served, ResourceRequirements present)
      throws FsException {
    List<ResourceRequirements> stated =
        served.stream().map(Container::getResources).filter(Objects::nonNull).toList();
    ResourceRequirements sized = present.edit().build();
    sized
        .getRequests()
        .putAll(
            shares(
                shares.requests(),
                stated.stream().map(ResourceRequirements::getRequests).toList()));
    Map<String, Quantity> least = new HashMap<>(LEAST_LIMITS);
    least.putAll(Objects.requireNonNullElse(shares.minLimits(), Map.of()));
    shares(shares.limits(), stated.stream().map(ResourceRequirements::getLimits).toList())
        .forEach((name, limit) ->
            sized
                .getLimits()
                .put(name, Collections.max(List.of(limit, least.getOrDefault(name, limit)))));
    sized
        .getRequests()
        .replaceAll((name, request) ->
            Collections.min(List.of(request, sized.getLimits().getOrDefault(name, request))));
    return sized;
  }

  private static Map<String, Quantity> shares(
      @Nullable Map<String, String> percentages, List<Map<String, Quantity>> amounts)
      throws FsException {
    Map<String, Quantity> result = new HashMap<>();
    for (Map.Entry<String, String> share :
        Objects.requireNonNullElse(percentages, Map.<String, String>of()).entrySet()) {
      String name = share.getKey();
      String percent = share.getValue().replaceAll("[\\s%]", "");
      if (!LEAST_LIMITS.containsKey(name) || !percent.matches("\\d{1,4}(\\.\\d{1,4})?")) {
        throw new FsException(
            Errno.EINVAL,
            "the ConfigMap's 'resourcePercentages' takes cpu and memory, such as 30%");
      }
      boolean cpu = name.equals("cpu");
      amounts.stream()
          .map(amount -> amount.get(name))
          .filter(Objects::nonNull)
          .map(Quantity::getNumericalAmount)
          .reduce(BigDecimal::add)
          .map(sum ->
              sum.multiply(new BigDecimal(percent))
                  .movePointRight(cpu ? 1 : -2)
                  .setScale(0, RoundingMode.UP))
          .ifPresent(
              amount -> result.put(name, new Quantity(amount.toPlainString() + (cpu ? "m" : ""))));
    }
    return result;
  }
}
