package io.jfscsi.csi.common.settings;

import io.fabric8.kubernetes.api.model.LabelSelectorRequirement;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A {@code pvcSelector} or {@code nodeSelector}. Every term that is given must hold. */
public record PatchSelector(
    Map<String, String> matchLabels,
    List<LabelSelectorRequirement> matchExpressions,
    @Nullable String matchName,
    @Nullable String matchStorageClassName) {

  public PatchSelector {
    matchLabels = Objects.requireNonNullElse(matchLabels, Map.of());
    matchExpressions = Objects.requireNonNullElse(matchExpressions, List.of());
    for (LabelSelectorRequirement term : matchExpressions) {
      holds(term, Map.of()); // Refuses an unknown operator while the file is being read.
    }
  }

  boolean matchesClaim(Placement placement) {
    return isAbsentOr(matchName, placement.claimName())
        && isAbsentOr(matchStorageClassName, placement.storageClass())
        && matches(placement.claimLabels());
  }

  public boolean matches(Map<String, String> labels) {
    return labels.entrySet().containsAll(matchLabels.entrySet())
        && matchExpressions.stream().allMatch(term -> holds(term, labels));
  }

  private static boolean isAbsentOr(@Nullable String wanted, String actual) {
    return wanted == null || wanted.isBlank() || Fields.trim(wanted).equals(actual);
  }

  private static boolean holds(LabelSelectorRequirement term, Map<String, String> labels) {
    String value = labels.get(term.getKey());
    return switch (String.valueOf(term.getOperator())) {
      case "In" -> value != null && term.getValues().contains(value);
      case "NotIn" -> value == null || !term.getValues().contains(value);
      case "Exists" -> value != null;
      case "DoesNotExist" -> value == null;
      default -> throw new IllegalArgumentException("unknown operator " + term.getOperator());
    };
  }
}
