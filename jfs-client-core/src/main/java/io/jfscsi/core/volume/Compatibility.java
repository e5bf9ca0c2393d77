package io.jfscsi.core.volume;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;

/** Decides whether this client may use a volume. */
public final class Compatibility {
  private Compatibility() {}

  public static void check(Setting setting) throws FsException {
    checkLayout(setting);
    if (!admits(setting, ClientVersion.OURS)) {
      String least = setting.text("MinClientVersion");
      String most = setting.text("MaxClientVersion");
      throw new FsException(
          Errno.ENOTSUP,
          "%s admits clients%s%s, and this one counts as %s"
              .formatted(
                  setting,
                  least.isEmpty() ? "" : " from " + least,
                  most.isEmpty() ? "" : " up to " + most,
                  ClientVersion.OURS));
    }
  }

  /** Checks that we understand the records, whichever clients the volume admits. */
  public static void checkLayout(Setting setting) throws FsException {
    if (setting.number("MetaVersion") > 1) {
      throw new FsException(
          Errno.ENOTSUP,
          setting
              + " has metadata version "
              + setting.number("MetaVersion")
              + "; only 1 is supported");
    }
    long blockKib = setting.number("BlockSize");
    if (blockKib < 1 || blockKib > 16 << 10) {
      throw new FsException(
          Errno.EINVAL, setting + " has an impossible block size: " + blockKib + " KiB");
    }
  }

  public static boolean admits(Setting setting, ClientVersion client) throws FsException {
    String least = setting.text("MinClientVersion");
    String most = setting.text("MaxClientVersion");
    return (least.isEmpty() || client.compareTo(ClientVersion.parse(least)) >= 0)
        && (most.isEmpty() || client.compareTo(ClientVersion.parse(most)) <= 0);
  }
}
