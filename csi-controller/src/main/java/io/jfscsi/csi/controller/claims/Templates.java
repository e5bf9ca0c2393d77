package io.jfscsi.csi.controller.claims;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Expands {@code ${.pvc.name}} and its kin. A claim's author chooses the values, so none may change
 * the structure of the text around it, and none is expanded a second time.
 *
 * @param node the node that the scheduler chose, under {@code WaitForFirstConsumer}
 */
public record Templates(@Nullable PersistentVolumeClaim claim, @Nullable Node node) {
  private static final Pattern TEMPLATE = Pattern.compile("\\$\\{\\s*\\.([^}]*)}");
  private static final Pattern REFERENCE =
      Pattern.compile("(?i)(pvc|node)\\.(?:(name|namespace|podCIDR)|(labels|annotations)\\.(.+))");
  // What separates or quotes the items of an option list, a list of paths or a YAML map.
  private static final Pattern STRUCTURE = Pattern.compile("[,:\"'\\\\{}\\[\\]#\\p{Cntrl}]");
  private static final Pattern SLASH_OUTSIDE_TEMPLATE = Pattern.compile("/(?![^{]*})");

  static boolean appearIn(String text) {
    return TEMPLATE.matcher(text).find();
  }

  /** For a parameter or a mount option. A missing value is empty. */
  String expand(String text) throws FsException {
    return expand(text, true);
  }

  /** For a path, where an empty name would hand the claim the directory above its own. */
  String expandPath(String pattern) throws FsException {
    for (String part : SLASH_OUTSIDE_TEMPLATE.split(pattern, -1)) {
      List<String> names = List.of(expand(part, false).split("/", -1));
      if (appearIn(part) && names.stream().anyMatch(Templates::namesNoChild)) {
        throw refusal(
            part, "gives an empty name, '.' or '..'; set that value on the claim or node");
      }
    }
    return expand(pattern, false);
  }

  private static boolean namesNoChild(String name) {
    return name.isBlank() || name.strip().equals(".") || name.strip().equals("..");
  }

  private String expand(String text, boolean inList) throws FsException {
    var result = new StringBuilder();
    Matcher template = TEMPLATE.matcher(text);
    while (template.find()) {
      String reference = template.group(1).strip();
      String value = valueOf(reference).strip();
      boolean fromClaim = reference.regionMatches(true, 0, "pvc", 0, 3);
      if (value.contains("${") || (inList && fromClaim && STRUCTURE.matcher(value).find())) {
        throw refusal(template.group(), "must not contain separators, quotes or brackets");
      }
      if (List.of(value.split("/", -1)).contains("..")) {
        throw refusal(template.group(), "must not contain '..'");
      }
      template.appendReplacement(result, Matcher.quoteReplacement(value));
    }
    return template.appendTail(result).toString();
  }

  private String valueOf(String reference) throws FsException {
    Matcher parts = REFERENCE.matcher(reference);
    if (!parts.matches()) {
      throw refusal("${." + reference + "}", "is not a template that the driver knows");
    }
    HasMetadata object = parts.group(1).equalsIgnoreCase("pvc") ? claim : node;
    if (object == null) {
      return "";
    }
    String field = Objects.requireNonNullElse(parts.group(2), parts.group(3));
    String value =
        switch (field.toLowerCase(Locale.ROOT)) {
          case "name" -> object.getMetadata().getName();
          case "namespace" -> object.getMetadata().getNamespace();
          case "labels" -> object.getMetadata().getLabels().get(parts.group(4));
          case "annotations" -> object.getMetadata().getAnnotations().get(parts.group(4));
          default -> object instanceof Node chosen ? chosen.getSpec().getPodCIDR() : null;
        };
    return Objects.requireNonNullElse(value, "");
  }

  private static FsException refusal(String template, String problem) {
    return new FsException(Errno.EINVAL, template + " " + problem);
  }
}
