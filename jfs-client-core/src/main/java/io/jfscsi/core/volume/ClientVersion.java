package io.jfscsi.core.volume;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import java.util.Comparator;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A JuiceFS client version, as settings and sessions name it. */
public record ClientVersion(int major, int minor, int patch, String preRelease)
    implements Comparable<ClientVersion> {
  /** This project's own release. */
  public static final String RELEASE = "0.1.0";

  /** The JuiceFS release whose format this client speaks. */
  public static final ClientVersion OURS = new ClientVersion(1, 4, 1, "");

  /** What this client's sessions and metrics report. */
  public static final String REPORTED = "1.4.1+jfs-csi." + RELEASE;

  private static final Pattern FORM =
      Pattern.compile("v?(\\d{1,9})(?:\\.(\\d{1,9}))?(?:\\.(\\d{1,9}))?(?:-([^+\\s]+))?(?:\\+.*)?");

  public static ClientVersion parse(String text) throws FsException {
    Matcher parts = FORM.matcher(text.strip());
    if (!parts.matches()) {
      throw new FsException(Errno.EINVAL, "'" + text + "' is not a version, such as 1.4.0");
    }
    return new ClientVersion(
        Integer.parseInt(parts.group(1)),
        Integer.parseInt(Objects.requireNonNullElse(parts.group(2), "0")),
        Integer.parseInt(Objects.requireNonNullElse(parts.group(3), "0")),
        Objects.requireNonNullElse(parts.group(4), ""));
  }

  @Override
  public int compareTo(ClientVersion other) {
    return Comparator.comparingInt(ClientVersion::major)
        .thenComparingInt(ClientVersion::minor)
        .thenComparingInt(ClientVersion::patch)
        .thenComparing(version -> version.preRelease.isEmpty())
        .thenComparing(ClientVersion::preRelease)
        .compare(this, other);
  }

  @Override
  public String toString() {
    return major + "." + minor + "." + patch + (preRelease.isEmpty() ? "" : "-" + preRelease);
  }
}
