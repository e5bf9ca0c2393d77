package io.jfscsi.core;

import java.util.HashMap;
import java.util.Map;

/**
 * Marks the environment of a client whose URLs somebody else wrote. Such a client proves who it is
 * only with what came with them: this machine's password files, keys, sockets and cloud role would
 * otherwise serve whichever server the URLs name.
 */
public final class Confinement {
  private static final String VARIABLE = "JFS_CONFINED";

  private Confinement() {}

  /** The same variables, confined. Each refusal ends with the {@code remedy}. */
  public static Map<String, String> of(Map<String, String> environment, String remedy) {
    var confined = new HashMap<>(environment);
    confined.put(VARIABLE, remedy);
    return confined;
  }

  public static boolean holds(Map<String, String> environment) {
    return environment.containsKey(VARIABLE);
  }

  /** Call before using something of this machine's. EPERM under confinement. */
  public static void refuse(Map<String, String> environment, String what) throws FsException {
    if (holds(environment)) {
      throw new FsException(
          Errno.EPERM, what + " is not allowed here; " + environment.get(VARIABLE));
    }
  }
}
