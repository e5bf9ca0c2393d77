package io.jfscsi.core.console;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/** Text in aligned columns. Without headings it serves for names and values. */
public final class Table {
  private final List<List<String>> lines = new ArrayList<>();
  private boolean hasRows;

  public Table(String... headings) {
    if (headings.length > 0) {
      lines.add(List.of(headings));
    }
  }

  public Table row(Object... cells) {
    hasRows = true;
    lines.add(Arrays.stream(cells).map(cell -> printable(String.valueOf(cell))).toList());
    return this;
  }

  public boolean hasRows() {
    return hasRows;
  }

  /** File names are anyone's text, and must not steer the terminal. */
  public static String printable(String text) {
    return text.replaceAll("\\p{Cc}", "?");
  }

  /** Such as "512 B" or "1.5 GiB". */
  public static String size(long bytes) {
    int unit = bytes < 1024 ? 0 : (63 - Long.numberOfLeadingZeros(bytes)) / 10;
    return unit == 0
        ? bytes + " B"
        : String.format(
            Locale.ROOT, "%.1f %ciB", (double) bytes / (1L << (10 * unit)), " KMGTPE".charAt(unit));
  }

  /** Such as "12%", or "-" of nothing. */
  public static String share(long part, long whole) {
    return whole > 0 ? (long) (100.0 * part / whole) + "%" : "-";
  }

  @Override
  public String toString() {
    int[] widths = new int[lines.stream().mapToInt(List::size).max().orElse(0)];
    for (List<String> line : lines) {
      for (int i = 0; i < line.size(); i++) {
        widths[i] = Math.max(widths[i], line.get(i).length());
      }
    }
    var text = new StringBuilder();
    for (List<String> line : lines) {
      var row = new StringBuilder();
      for (int i = 0; i < line.size(); i++) {
        row.append(line.get(i)).repeat(' ', widths[i] + 2 - line.get(i).length());
      }
      text.append(row.toString().stripTrailing()).append('\n');
    }
    return text.toString();
  }
}
