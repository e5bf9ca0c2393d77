package io.jfscsi.mount.process;

import io.jfscsi.core.FsException;
import io.jfscsi.core.handover.ClientSettings;
import io.jfscsi.core.options.ClientFlags;
import java.io.IOException;

/** A mount that this process makes and ends itself. */
public interface LocalMount {
  /** Returns once the mount answers. After a failure nothing is mounted. */
  void start(ClientSettings settings, ClientFlags flags) throws FsException, IOException;

  /**
   * Serves until the unmount, which SIGTERM and SIGINT bring about, and then runs the last step.
   */
  void await(Runnable lastStep) throws FsException;
}
