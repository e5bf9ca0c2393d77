package io.jfscsi.e2e.cluster;

import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Which running pods the installed policies mean, as {@code pod/NAME}. */
record NetworkPolicies(Cluster cluster) {
  List<String> guardedBy(String policy) {
    return pods(spec(policy)).toList();
  }

  /** For a policy with one rule. */
  List<String> admittedBy(String policy) {
    return spec(policy).at("/ingress/0/from").valueStream().flatMap(this::pods).toList();
  }

  private JsonNode spec(String policy) {
    return new JsonMapper()
        .readTree(
            cluster
                .kubectl("-n", Driver.NAMESPACE, "get", "networkpolicy", policy, "-o", "json")
                .output())
        .path("spec");
  }

  private Stream<String> pods(JsonNode holder) {
    Stream<String> namespaces =
        holder.has("namespaceSelector")
            ? select(holder.path("namespaceSelector"), "namespaces")
                .map(name -> name.replace("namespace/", ""))
            : Stream.of(Driver.NAMESPACE);
    return namespaces.flatMap(name -> select(holder.path("podSelector"), "pods", "-n", name));
  }

  private Stream<String> select(JsonNode selector, Object... kind) {
    Stream<String> labels =
        selector
            .path("matchLabels")
            .propertyStream()
            .map(label -> label.getKey() + "=" + label.getValue().asString());
    Stream<String> expressions =
        selector
            .path("matchExpressions")
            .valueStream()
            .map(term ->
                "%s %s (%s)"
                    .formatted(
                        term.path("key").asString(),
                        term.path("operator").asString().toLowerCase(Locale.ROOT),
                        term.path("values")
                            .valueStream()
                            .map(JsonNode::asString)
                            .collect(Collectors.joining(","))));
    String terms = Stream.concat(labels, expressions).collect(Collectors.joining(","));
    return cluster.kubectl("get", kind, "-o", "name", "-l", terms).output().lines();
  }
}
