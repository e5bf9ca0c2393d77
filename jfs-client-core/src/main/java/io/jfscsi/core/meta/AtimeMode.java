package io.jfscsi.core.meta;

import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.Time;

/** When reading a file updates its atime. */
public enum AtimeMode {
  NOATIME,
  RELATIME,
  STRICTATIME;

  private static final int DAY_SECONDS = 24 * 60 * 60;

  boolean isDue(Attr attr, Time now) {
    double age = now.secondsSince(attr.atime());
    boolean behind =
        attr.atime().compareTo(attr.mtime()) <= 0 || attr.atime().compareTo(attr.ctime()) <= 0;
    return switch (this) {
      case NOATIME -> false;
      case RELATIME -> behind || age > DAY_SECONDS;
      case STRICTATIME -> behind || age > 1;
    };
  }
}
