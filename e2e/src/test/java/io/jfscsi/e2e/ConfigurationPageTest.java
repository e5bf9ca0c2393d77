package io.jfscsi.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.jfscsi.core.options.ClientFlags;
import io.jfscsi.core.volume.FormatOptions;
import io.jfscsi.csi.common.settings.PodPatch;
import io.jfscsi.e2e.fixture.Checkout;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import picocli.CommandLine.Model.CommandSpec;
import tools.jackson.databind.JsonNode;
import tools.jackson.dataformat.yaml.YAMLMapper;

/** Keeps the tables of docs/configuration.md equal to the code and the chart. */
class ConfigurationPageTest {
  private static final Path PAGE = Checkout.file("docs/configuration.md");
  private static final YAMLMapper YAML = new YAMLMapper();

  @Test
  void theGeneratedTablesAreCurrent() throws IOException {
    String page = Files.readString(PAGE);
    String current = withTable(page, "mount options", flags(new ClientFlags()));
    current = withTable(current, "format options", flags(new FormatOptions()));
    current = withTable(current, "chart values", chartValues());
    if (Boolean.getBoolean("docs.write")) {
      Files.writeString(PAGE, current);
    }

    assertThat(Files.readString(PAGE))
        .as("run this test with -Ddocs.write=true")
        .isEqualTo(current);
  }

  @Test
  void everyFieldOfAPatchIsDescribed() throws IOException {
    assertThat(Files.readString(PAGE))
        .contains(
            Stream.of(PodPatch.class.getRecordComponents())
                .map(field -> "`" + field.getName() + "`")
                .toList());
  }

  private static String withTable(String page, String name, String table) {
    String start = "<!-- generated: " + name + " -->\n";
    assertThat(page).contains(start);
    int from = page.indexOf(start) + start.length();
    return page.substring(0, from) + table + page.substring(page.indexOf("<!-- end -->", from));
  }

  private static String flags(Object options) {
    return CommandSpec.forAnnotatedObject(options).options().stream()
        .filter(flag -> !flag.hidden() && flag.longestName().startsWith("--"))
        .map(flag ->
            row(
                "`"
                    + flag.longestName().replaceFirst("^--", "")
                    + (flag.arity().max() > 0 ? "=" + flag.paramLabel() : "")
                    + "`",
                String.join(" ", flag.description())))
        .collect(Collectors.joining("", "| Option | Meaning |\n|---|---|\n", ""));
  }

  private static String chartValues() {
    Path chart = Checkout.file("charts/jfs-csi");
    return "| Value | Default | Meaning |\n|---|---|---|\n"
        + values(
            "",
            YAML.readTree(chart.resolve("values.schema.json")),
            YAML.readTree(chart.resolve("values.yaml")));
  }

  private static String values(String prefix, JsonNode schema, JsonNode defaults) {
    var rows = new StringBuilder();
    for (Map.Entry<String, JsonNode> field : schema.path("properties").properties()) {
      String name = prefix + field.getKey();
      JsonNode type = field.getValue();
      JsonNode value = defaults.path(field.getKey());
      if (type.has("description")) {
        rows.append(
            row(
                "`" + name + "`",
                value.isMissingNode() ? "" : "`" + value + "`",
                type.get("description").asString()));
      }
      rows.append(values(name + ".", type, value))
          .append(values(name + "[].", type.path("items"), value.path("")));
    }
    return rows.toString();
  }

  private static String row(String... cells) {
    return Stream.of(cells)
        .map(cell -> cell.replace("|", "\\|"))
        .collect(Collectors.joining(" | ", "| ", " |\n"));
  }
}
