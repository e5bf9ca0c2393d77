package io.jfscsi.mount.cli;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.admin.ConfigOptions;
import io.jfscsi.core.admin.Reconfiguring;
import io.jfscsi.core.console.Table;
import io.jfscsi.core.meta.Metadata;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.store.StoreOptions;
import io.jfscsi.core.volume.Secrets;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "config",
    description = "Print a volume's setting, or change it. Mounts follow within a heartbeat.",
    footer = {
      "  jfs config redis://redis/1",
      "  jfs config redis://redis/1 --capacity 10T --trash-days 7",
      "  jfs config redis://redis/1 --tier 1 --storage-class STANDARD_IA"
    })
final class ConfigCommand extends Subcommand {
  @Parameters(paramLabel = "META-URL", description = META_URL)
  String url = "";

  @Mixin ConfigOptions options = new ConfigOptions();

  @Option(
      names = "--encrypt-secret",
      description = "Seal secrets that are stored in plain text, as any other change also does.")
  boolean seal;

  @Option(names = "--force", description = "Do not try the store, and ask nothing.")
  boolean force;

  @Mixin Confirmation confirmation = new Confirmation();

  @Override
  void run() throws FsException, IOException {
    try (Engine engine = connect(url)) {
      Setting stored = Metadata.loadSetting(engine);
      if (!seal
          && Objects.requireNonNull(spec().mixins().get("options")).options().stream()
              .noneMatch(option ->
                  spec().commandLine().getParseResult().hasMatchedOption(option.longestName()))) {
        out().println(Secrets.withoutSecrets(stored).toJson());
        return;
      }
      Setting before = Secrets.unsealPresent(stored);
      List<String> risks =
          force ? List.of() : Reconfiguring.risks(engine, before, options.applyTo(before));
      if (!risks.isEmpty()) {
        confirmation.require(err(), String.join("\n", risks) + " Go on?");
      }
      Table changes =
          changes(
              before,
              Secrets.unsealPresent(
                  Reconfiguring.apply(engine, options::applyTo, force, StoreOptions.defaults())));
      out().print(changes.hasRows() ? changes : "Nothing changed.\n");
    }
  }

  private static Table changes(Setting before, Setting after) {
    var table = new Table("FIELD", "WAS", "IS");
    JsonObject was = tree(before), is = tree(after);
    JsonObject shownWas = tree(Secrets.withoutSecrets(before)),
        shownIs = tree(Secrets.withoutSecrets(after));
    is.keySet().stream()
        .filter(field -> !is.get(field).equals(was.get(field)))
        .forEach(field -> table.row(field, text(shownWas.get(field)), text(shownIs.get(field))));
    return table;
  }

  private static JsonObject tree(Setting setting) {
    return JsonParser.parseString(setting.toJson()).getAsJsonObject();
  }

  private static String text(@Nullable JsonElement value) {
    String text =
        value == null ? "" : value.isJsonPrimitive() ? value.getAsString() : value.toString();
    return text.isEmpty() ? "-" : text.equals(Secrets.REMOVED) ? "(hidden)" : text;
  }
}
