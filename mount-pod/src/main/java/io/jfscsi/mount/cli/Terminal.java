package io.jfscsi.mount.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Tells which standard streams are terminals. {@link java.io.Console} knows only of input and
 * output together.
 */
final class Terminal {
  private Terminal() {}

  static boolean isOut() {
    return isTerminal(1);
  }

  static boolean isErr() {
    return isTerminal(2);
  }

  private static boolean isTerminal(int descriptor) {
    try {
      return Files.readSymbolicLink(Path.of("/proc/self/fd/" + descriptor))
          .toString()
          .matches("/dev/(pts/|tty|console).*");
    } catch (IOException e) {
      return false;
    }
  }
}
