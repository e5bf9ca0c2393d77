package io.jfscsi.csi.controller.doctor;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.ObjectReference;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.jfscsi.core.FsException;
import io.jfscsi.core.console.Table;
import io.jfscsi.core.volume.ClientVersion;
import io.jfscsi.csi.common.kube.Kube;
import io.jfscsi.csi.controller.cluster.Pods;
import io.jfscsi.csi.controller.cluster.SecretRef;
import io.jfscsi.csi.controller.sidecar.Sidecar;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "bundle",
    description = "Write a zip file of the driver's state, events and logs, with no secret in it.",
    footer = {"  jfs doctor bundle", "  jfs doctor bundle pod/web-0 -n shop -o web.zip"})
final class BundleCommand extends ClusterCommand {
  private static final int LOG_LINES = 2000;
  private static final int LOG_BYTES = 2 << 20;

  @Parameters(
      arity = "0..2",
      paramLabel = "SUBJECT",
      description = SUBJECT + " With none, the whole cluster.")
  List<String> words = List.of();

  @Option(
      names = {"-o", "--output"},
      paramLabel = "FILE",
      description = "A new file. Default: jfs-bundle.zip.")
  Path output = Path.of("jfs-bundle.zip");

  private final Scrubber scrubber = new Scrubber();

  private interface Content {
    String read() throws InterruptedException;
  }

  @Override
  int run(Installation driver) throws FsException, IOException, InterruptedException {
    Subject subject = words.isEmpty() ? null : Subject.find(driver.api, words);
    Map<String, Content> files = contents(driver, subject);
    OutputStream file = Files.newOutputStream(output, StandardOpenOption.CREATE_NEW);
    try (var zip = new ZipOutputStream(file)) {
      for (Map.Entry<String, Content> entry : files.entrySet()) {
        zip.putNextEntry(new ZipEntry(entry.getKey()));
        zip.write(scrubber.text(read(entry.getValue())).getBytes(UTF_8));
      }
    } catch (IOException | RuntimeException e) {
      Files.delete(output);
      throw e;
    }
    out().println("Wrote " + output + " (" + files.size() + " files)");
    return 0;
  }

  private static String read(Content content) throws InterruptedException {
    try {
      return content.read();
    } catch (KubernetesClientException e) {
      return "not collected: " + Kube.describe(e);
    }
  }

  private Map<String, Content> contents(Installation driver, @Nullable Subject subject) {
    KubernetesClient api = driver.api;
    List<PersistentVolume> volumes =
        api.persistentVolumes().list().getItems().stream().filter(driver::owns).toList();
    // The driver's logs speak of every volume, whatever the subject.
    volumes.stream()
        .flatMap(volume -> SecretRef.of(volume).stream())
        .distinct()
        .forEach(secret -> learn(api, secret));
    Map<String, Content> files = new LinkedHashMap<>();
    files.put("check.txt", () -> Finding.table(Diagnosis.of(driver, subject)).toString());
    files.put(
        "version.txt",
        () ->
            "jfs "
                + ClientVersion.RELEASE
                + "\nKubernetes "
                + api.getKubernetesVersion().getGitVersion());
    files.put("mounts.txt", () -> MountsCommand.table(MountsCommand.rows(driver, "")).toString());
    files.put("volumes.yaml", () -> yaml(api, volumes));
    files.put(
        "storage-classes.yaml",
        () ->
            yaml(
                api,
                api.storage().v1().storageClasses().list().getItems().stream()
                    .filter(found -> driver.driverName.equals(found.getProvisioner()))
                    .toList()));
    driver
        .namespace()
        .ifPresent(namespace -> {
          files.put("config.yaml", () -> config(api, namespace));
          files.put("events/" + namespace + ".txt", () -> events(api, namespace));
        });
    Set<String> nodes =
        subject == null
            ? Set.of()
            : subject.pods().stream().map(Pods::node).collect(Collectors.toSet());
    for (Pod pod :
        Stream.concat(
                driver.controllers().stream(),
                Stream.concat(driver.plugins().stream(), driver.mountPods().stream())
                    .filter(pod -> subject == null || nodes.contains(Pods.node(pod))))
            .toList()) {
      files.put("pods/" + Pods.name(pod) + ".yaml", () -> yaml(api, pod));
      pod.getSpec()
          .getContainers()
          .forEach(container -> addLog(files, api, pod, container.getName()));
    }
    if (subject != null) {
      files.put("events/" + subject.namespace() + ".txt", () -> events(api, subject.namespace()));
      for (Pod pod : subject.pods()) {
        // An application's own spec and logs stay out.
        Sidecar.of(pod).forEach(sidecar -> addLog(files, api, pod, sidecar.container()));
      }
    }
    return files;
  }

  private void learn(KubernetesClient api, SecretRef secret) {
    try {
      scrubber.learn(secret.credentials(api));
    } catch (FsException | KubernetesClientException e) {
      out()
          .println(
              "The Secret "
                  + secret
                  + " cannot be read, so its values are masked by pattern only.");
    }
  }

  private static void addLog(
      Map<String, Content> files, KubernetesClient api, Pod pod, String container) {
    files.put(
        "logs/" + Pods.name(pod) + "/" + container + ".log",
        () ->
            api.pods()
                .inNamespace(pod.getMetadata().getNamespace())
                .withName(pod.getMetadata().getName())
                .inContainer(container)
                .limitBytes(LOG_BYTES)
                .tailingLines(LOG_LINES)
                .getLog());
  }

  private static String config(KubernetesClient api, String namespace) {
    ConfigMap map =
        api.configMaps().inNamespace(namespace).withName("juicefs-csi-driver-config").get();
    String text = map == null ? "" : map.getData().getOrDefault("config.yaml", "");
    try {
      return text.isBlank()
          ? ""
          : yaml(api, api.getKubernetesSerialization().unmarshal(text, Map.class));
    } catch (RuntimeException e) {
      // A parser's message quotes the text.
      return "not collected: it is not valid YAML";
    }
  }

  private static String events(KubernetesClient api, String namespace) {
    var table = new Table("TIME", "TYPE", "OBJECT", "REASON", "MESSAGE");
    for (Event event : api.v1().events().inNamespace(namespace).list().getItems()) {
      ObjectReference about = event.getInvolvedObject();
      table.row(
          event.getMetadata().getCreationTimestamp(),
          event.getType(),
          about.getKind() + "/" + about.getName(),
          event.getReason(),
          Objects.toString(event.getMessage(), ""));
    }
    return table.toString();
  }

  private static String yaml(KubernetesClient api, Object value) {
    var serialization = api.getKubernetesSerialization();
    return serialization.asYaml(Scrubber.tree(serialization.convertValue(value, Object.class)));
  }
}
