package io.jfscsi.mount.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The {@code --yes} option of a command that asks before it does harm. */
final class Confirmation {
  @Option(
      names = {"-y", "--yes"},
      description = "Do not ask for confirmation.")
  boolean yes;

  private @Nullable BufferedReader answers;

  /** Returns if the user agrees to a question such as "Delete 12 objects?", and throws if not. */
  void require(PrintWriter err, String question) throws FsException, IOException {
    if (yes) {
      return;
    }
    err.print(question + " [y/N] ");
    err.flush();
    if (answers == null) {
      answers = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    }
    String answer = answers.readLine();
    if (answer == null) {
      err.println();
    }
    if (answer == null || !answer.strip().matches("(?i)y|yes")) {
      throw new FsException(Errno.EINTR, "not confirmed, so nothing was changed (--yes confirms)");
    }
  }
}
