package io.jfscsi.e2e.bench;

import io.jfscsi.e2e.fixture.Client;
import io.jfscsi.e2e.fixture.MetaEngine;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** What {@code ./dev bench} runs. */
@picocli.CommandLine.Command(
    name = "dev bench",
    description = "Times jfs on real Redis and MinIO, beside JuiceFS if JUICEFS_BIN names it.")
public final class Bench implements Callable<Integer> {
  static final class Setup {
    @Option(
        names = "--cloud",
        description = "Add 1 ms to each Redis round trip and 20 ms to each store request.")
    boolean cloud;

    @Option(names = "--engine", description = "One of ${COMPLETION-CANDIDATES}.")
    MetaEngine engine = MetaEngine.REDIS;

    @Option(
        names = "--format",
        paramLabel = "FLAG",
        description = "A flag for format, as in --format=--compress=zstd.")
    List<String> formatFlags = new ArrayList<>();

    @Option(
        names = "--mount",
        paramLabel = "FLAG",
        description = "A flag for both clients' mounts.")
    List<String> mountFlags = new ArrayList<>();

    @Option(
        names = "--peer-mount",
        paramLabel = "FLAG",
        description = "A flag for JuiceFS's mounts alone.")
    List<String> peerFlags = new ArrayList<>();
  }

  @Mixin Setup setup = new Setup();

  @Option(names = "--rounds", description = "The median of this many is shown.")
  int rounds = 3;

  @Option(names = "--seed", description = "Picks names, sizes and offsets.")
  long seed = 1;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  @Parameters(paramLabel = "GROUP", description = "Some of ${COMPLETION-CANDIDATES}. Default: all.")
  List<Workloads> groups = List.of(Workloads.values());

  public static void main(String[] args) {
    System.exit(
        new CommandLine(new Bench()).setCaseInsensitiveEnumValuesAllowed(true).execute(args));
  }

  @Override
  public Integer call() throws Exception {
    List<Client> clients = Stream.of(Client.values()).filter(Client::isAvailable).toList();
    System.out.printf("%-44s", "");
    clients.forEach(client -> System.out.printf("%10s%7s", client, "CPU s"));
    System.out.println(clients.size() > 1 ? "  ratio" : "");
    var logRatios = new DoubleSummaryStatistics();
    for (Workloads group : groups) {
      measure(group, clients)
          .forEach((name, row) -> {
            System.out.printf("%-44s", name);
            row.values()
                .forEach(laps ->
                    System.out.printf(
                        "%10.0f%7.2f",
                        median(laps, Lap.Figure::rate), median(laps, Lap.Figure::cpuSeconds)));
            if (row.size() > 1) {
              double ratio =
                  median(row.get(Client.JFS), Lap.Figure::rate)
                      / median(row.get(Client.JUICEFS), Lap.Figure::rate);
              logRatios.accept(Math.log(ratio));
              System.out.printf("%7.2f", ratio);
            }
            System.out.println();
          });
    }
    if (logRatios.getCount() > 0) {
      System.out.printf(
          "geometric mean %.2f, worst %.2f%n",
          Math.exp(logRatios.getAverage()), Math.exp(logRatios.getMin()));
    }
    return 0;
  }

  private Map<String, Map<Client, List<Lap.Figure>>> measure(Workloads group, List<Client> clients)
      throws Exception {
    var rows = new LinkedHashMap<String, Map<Client, List<Lap.Figure>>>();
    for (int round = 0; round < rounds; round++) {
      for (Client client : round % 2 == 0 ? clients : clients.reversed()) {
        try (var lap = new Lap(client, setup, seed + round)) {
          group.run(lap);
          lap.figures.forEach((name, figure) ->
              rows.computeIfAbsent(name, _ -> new EnumMap<>(Client.class))
                  .computeIfAbsent(client, _ -> new ArrayList<>())
                  .add(figure));
        }
      }
    }
    return rows;
  }

  private static double median(List<Lap.Figure> laps, ToDoubleFunction<Lap.Figure> field) {
    return laps.stream().mapToDouble(field).sorted().toArray()[laps.size() / 2];
  }
}
