package io.jfscsi.core.meta.sql;

import io.jfscsi.core.meta.engine.Write;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.AttrField;
import io.jfscsi.core.meta.record.FileType;
import io.jfscsi.core.meta.record.Time;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** An inode's attributes as the columns of {@code node}. */
final class NodeRows {
  static final String COLUMNS =
      "flags type mode uid gid atime atimensec mtime mtimensec ctime ctimensec nlink length rdev parent access_acl_id default_acl_id tier_id";
  private static final List<String> NAMES = Mapping.words(COLUMNS);
  private static final long MICROS = 1_000_000;

  /** Times are microseconds in 64 bits. Those beyond, some 290,000 years away, are clamped. */
  private static final long MAX_SECONDS = Long.MAX_VALUE / MICROS - 1;

  private NodeRows() {}

  static Attr decode(Row row) throws SQLException {
    return new Attr(
        row.small(),
        FileType.ofCode(row.small()),
        row.small() & 07777,
        row.small(),
        row.small(),
        time(row),
        time(row),
        time(row),
        row.small(),
        row.number(),
        row.small(),
        row.number(),
        row.small(),
        row.small(),
        row.small());
  }

  static List<?> encode(Attr attr) {
    var cells =
        new ArrayList<Object>(
            List.of(attr.flags(), attr.type().code(), attr.mode(), attr.uid(), attr.gid()));
    for (Time time : List.of(attr.atime(), attr.mtime(), attr.ctime())) {
      cells.add(
          Math.clamp(time.seconds(), -MAX_SECONDS, MAX_SECONDS) * MICROS + time.nanos() / 1000);
      cells.add(time.nanos() % 1000);
    }
    cells.addAll(
        List.of(
            attr.nlink(),
            attr.length(),
            attr.rdev(),
            attr.parent(),
            attr.accessAcl(),
            attr.defaultAcl(),
            attr.tier()));
    return cells;
  }

  /**
   * Touches only the patch's columns, and nlink relatively, as JuiceFS changes others without a
   * lock.
   */
  static Sql patch(String table, Write.Patch patch) {
    List<?> values = encode(patch.attr());
    var text = new StringBuilder("UPDATE " + table + " SET ");
    var cells = new ArrayList<Object>();
    boolean setsLinks = patch.fields().contains(AttrField.NLINK);
    for (AttrField field : patch.fields()) {
      for (String column : columns(field)) {
        text.append(column).append("=?,");
        cells.add(values.get(NAMES.indexOf(column)));
      }
    }
    cells.add((long) patch.nlinkDelta() + (setsLinks ? patch.attr().nlink() : 0));
    cells.add(patch.key().inode());
    return Sql.bound(text + (setsLinks ? "nlink=?" : "nlink=nlink+?") + " WHERE inode=?", cells);
  }

  private static List<String> columns(AttrField field) {
    String name = field.name().toLowerCase(Locale.ROOT);
    return switch (field) {
      case FLAGS, MODE, UID, GID, LENGTH, PARENT -> List.of(name);
      case ATIME, MTIME, CTIME -> List.of(name, name + "nsec");
      case NLINK -> List.of();
      case TAIL -> List.of("access_acl_id", "default_acl_id", "tier_id");
    };
  }

  private static Time time(Row row) throws SQLException {
    long micros = row.number();
    return Time.carrying(micros / MICROS, micros % MICROS * 1000 + row.number());
  }
}
