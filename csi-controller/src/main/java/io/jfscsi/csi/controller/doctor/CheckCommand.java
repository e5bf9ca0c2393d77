package io.jfscsi.csi.controller.doctor;

import io.jfscsi.core.FsException;
import io.jfscsi.core.console.Report;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    name = "check",
    description =
        "Follow a pod or PVC to its PV, clients, engine and store, and say what is wrong. This is the default command.",
    footer = {"  jfs doctor", "  jfs doctor pod/web-0 -n shop", "  kubectl jfs pvc data --json"})
final class CheckCommand extends ClusterCommand {
  @Parameters(
      arity = "0..2",
      paramLabel = "SUBJECT",
      description = SUBJECT + " With none, the driver is checked.")
  List<String> words = List.of();

  @Mixin Report report = new Report();

  @Override
  int run(Installation driver) throws FsException, InterruptedException {
    List<Finding> findings =
        Diagnosis.of(driver, words.isEmpty() ? null : Subject.find(driver.api, words));
    report.print(out(), findings, Finding.table(findings));
    return findings.stream().anyMatch(finding -> finding.level() == Finding.Level.FAIL) ? 1 : 0;
  }
}
