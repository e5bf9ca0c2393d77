package io.jfscsi.core.console;

import com.google.gson.GsonBuilder;
import java.io.PrintWriter;
import java.util.Arrays;
import java.util.stream.Collectors;
import picocli.CommandLine.Option;

/** The {@code --json} option of a command that reports. */
public final class Report {
  @Option(names = "--json", description = "Print JSON instead of tables.")
  public boolean json;

  /**
   * Prints the data (a record, a list or a JSON tree) as JSON, or else the tables that have rows.
   */
  public void print(PrintWriter out, Object data, Table... tables) {
    out.print(
        json
            ? toJson(data) + "\n"
            : Arrays.stream(tables)
                .filter(Table::hasRows)
                .map(Table::toString)
                .collect(Collectors.joining("\n")));
  }

  public static String toJson(Object data) {
    return new GsonBuilder().setPrettyPrinting().disableHtmlEscaping().create().toJson(data);
  }
}
