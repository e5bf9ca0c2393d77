package io.jfscsi.csi.node.pod;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What kubelet says about a volume, apart from the pod that wants it.
 *
 * @param name the PV's name
 */
public record VolumeRequest(
    String name,
    String handle,
    Map<String, String> attributes,
    List<String> mountOptions,
    Map<String, String> secret) {
  private static final Pattern KUBELET_TARGET =
      Pattern.compile(".*/kubernetes\\.io~csi/([a-z0-9][a-z0-9.-]*)/mount");

  /**
   * The PV's name, which kubelet puts in the target's path. A handle is any text, and never a path.
   */
  public static String nameOf(String handle, Path target) {
    Matcher match = KUBELET_TARGET.matcher(target.toString());
    return match.matches()
        ? match.group(1)
        : "volume-" + UUID.nameUUIDFromBytes(handle.getBytes(UTF_8));
  }

  @Override
  public String toString() {
    return "request for " + name;
  }
}
