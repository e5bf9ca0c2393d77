package io.jfscsi.csi.controller.doctor;

import io.jfscsi.core.console.Table;
import io.jfscsi.core.log.Redaction;
import java.util.List;

/** What the doctor saw at one link of the chain from a pod to its store. */
record Finding(Level level, String subject, String detail) {
  enum Level {
    OK,
    WARN,
    FAIL
  }

  Finding {
    detail = Redaction.clean(detail);
  }

  static Finding ok(String subject, String detail) {
    return new Finding(Level.OK, subject, detail);
  }

  static Finding warn(String subject, String detail) {
    return new Finding(Level.WARN, subject, detail);
  }

  static Finding fail(String subject, String detail) {
    return new Finding(Level.FAIL, subject, detail);
  }

  static Table table(List<Finding> findings) {
    var table = new Table();
    findings.forEach(finding -> table.row(finding.level, finding.subject, finding.detail));
    return table;
  }
}
