package io.jfscsi.csi.node.volume;

import io.fabric8.kubernetes.api.model.ObjectReference;
import java.nio.file.Path;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * Where one pod sees a volume.
 *
 * @param group the pod's {@code fsGroup}
 * @param pod unknown if the caller is not kubelet
 */
public record Target(
    Path path, boolean readOnly, OptionalInt group, @Nullable ObjectReference pod) {}
