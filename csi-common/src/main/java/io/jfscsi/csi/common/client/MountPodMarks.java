package io.jfscsi.csi.common.client;

/** The label and annotations by which the node plugin and the doctor know a mount pod. */
public final class MountPodMarks {
  public static final String NAME_LABEL = "app.kubernetes.io/name";
  public static final String NAME = "juicefs-mount";

  /** The PV's name. JuiceFS's own mount pods lack it. */
  public static final String VOLUME_ANNOTATION = "jfs-csi.io/volume";

  public static final String DRIVER_ANNOTATION = "jfs-csi.io/driver";

  private MountPodMarks() {}
}
