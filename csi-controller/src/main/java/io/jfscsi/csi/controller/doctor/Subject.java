package io.jfscsi.csi.controller.doctor;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.csi.controller.cluster.Pods;
import java.util.List;
import java.util.Locale;

/** The pod or PVC that the user named. {@code pods} are the ones to look at. */
record Subject(String namespace, List<String> claims, List<Pod> pods, boolean isPod) {
  /** Takes "pod/a", "pod a" or "a", as kubectl does. */
  static Subject find(KubernetesClient api, List<String> words) throws FsException {
    String text = String.join("/", words).strip();
    String name = text.substring(text.indexOf('/') + 1);
    String kind = text.substring(0, Math.max(0, text.indexOf('/'))).toLowerCase(Locale.ROOT);
    boolean mayBePod = kind.matches("|po|pods?");
    boolean mayBeClaim = kind.matches("|pvcs?|persistentvolumeclaims?");
    if (!(mayBePod || mayBeClaim) || !name.matches("[a-z0-9][a-z0-9.-]*")) {
      throw new FsException(
          Errno.EINVAL, "'" + text + "' is neither pod/NAME nor pvc/NAME; -n gives the namespace");
    }
    if (mayBePod && api.pods().withName(name).get() instanceof Pod pod) {
      return new Subject(api.getNamespace(), Pods.claims(pod), List.of(pod), true);
    }
    if (mayBeClaim && api.persistentVolumeClaims().withName(name).get() != null) {
      List<Pod> users =
          api.pods().list().getItems().stream()
              .filter(pod -> !Pods.hasEnded(pod) && Pods.claims(pod).contains(name))
              .toList();
      return new Subject(api.getNamespace(), List.of(name), users, false);
    }
    throw new FsException(
        Errno.ENOENT, "there is no " + text + " in the namespace " + api.getNamespace());
  }
}
