package io.jfscsi.mount.cli;

import io.jfscsi.core.FsException;
import io.jfscsi.core.linux.Libc;
import io.jfscsi.core.meta.connect.Engines;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.volume.VolumeOptions;
import java.io.IOException;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** What commands share. One fails by throwing; its footer holds its examples. */
@Command(footerHeading = "%nExamples:%n", sortOptions = false, abbreviateSynopsis = true)
abstract class Subcommand implements Callable<Integer> {
  static final String META_URL =
      "The metadata database, such as redis://host/1 or sqlite3://demo.db.";

  @Spec @Nullable CommandSpec spec;

  abstract void run() throws FsException, IOException, InterruptedException;

  @Override
  public final Integer call() throws FsException, IOException, InterruptedException {
    try {
      run();
    } finally {
      out().flush();
    }
    return status();
  }

  /** The exit status after {@link #run} has returned. */
  int status() {
    return 0;
  }

  /** For the result. Progress, prompts and logs go to {@link #err}. */
  final PrintWriter out() {
    return spec().commandLine().getOut();
  }

  /**
   * Waits, and tells whether anybody still reads {@link #out}. It returns early when the reader has
   * gone, as 'head' does: a command that follows a quiet source has no next write to find that out.
   */
  final boolean isReadAfter(Duration pause) throws IOException {
    return !out().checkError() && !System.out.checkError() && !Libc.awaitHangUp(1, pause);
  }

  final PrintWriter err() {
    return spec().commandLine().getErr();
  }

  final CommandSpec spec() {
    return Objects.requireNonNull(spec);
  }

  /** The variables that make a child process log as this one does. */
  final Map<String, String> logEnvironment() {
    return ((Jfs) spec().root().userObject()).logEnvironment();
  }

  /** To throw for arguments that do not go together: exit 2. */
  final ParameterException misuse(String message) {
    return new ParameterException(spec().commandLine(), message);
  }

  /** The value of an option, if it is in range. */
  final int within(String option, long value, int least, int most) {
    if (value < least || value > most) {
      throw misuse(option + " must be from " + least + " to " + most);
    }
    return (int) value;
  }

  /** Connects with the patience of somebody who waits for the answer. */
  static Engine connect(String url) throws FsException {
    return Engines.open(url, VolumeOptions.forTool(true).engine());
  }

  /** Starts showing a count of the unit, such as "files". */
  final Progress progress(String label, String unit) {
    boolean quiet = spec().root().userObject() instanceof Jfs jfs && jfs.quiet;
    return new Progress(
        quiet ? new PrintWriter(java.io.Writer.nullWriter()) : err(),
        Terminal.isErr(),
        label,
        unit);
  }
}
