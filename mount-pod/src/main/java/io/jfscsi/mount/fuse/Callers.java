package io.jfscsi.mount.fuse;

import io.jfscsi.core.meta.Caller;
import io.jfscsi.core.meta.Lane;
import io.jfscsi.core.options.FuseFlags;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Tells on whose behalf a request runs. */
public final class Callers {
  private final FuseFlags flags;

  public Callers(FuseFlags flags) {
    this.flags = flags;
  }

  Caller of(Request request) {
    return of(
        request.uid(), request.gid(), request.pid(), true, request::isInterrupted, request.lane());
  }

  /**
   * @param checked whether the kernel checks permissions on this mount
   */
  public Caller of(
      int uid,
      int gid,
      int pid,
      boolean checked,
      BooleanSupplier interrupted,
      @Nullable Lane lane) {
    FuseFlags.Owner squashed =
        flags.allSquash() != null ? flags.allSquash() : uid == 0 ? flags.rootSquash() : null;
    return squashed != null
        ? new Caller(squashed.uid(), squashed.gid(), pid, _ -> false, false, interrupted, lane)
        : new Caller(uid, gid, pid, group -> isMember(pid, uid, group), checked, interrupted, lane);
  }

  public int umask(int callers) {
    return Objects.requireNonNullElse(flags.umask(), callers);
  }

  /** In a container the pid may name another process or none, so the user must match too. */
  private static boolean isMember(int pid, int uid, int group) {
    try {
      List<String> status =
          Files.readAllLines(Path.of("/proc/" + pid + "/status"), StandardCharsets.ISO_8859_1);
      return lists(status, "Uid:", uid) && lists(status, "Groups:", group);
    } catch (IOException e) {
      return false;
    }
  }

  private static boolean lists(List<String> status, String field, int id) {
    return status.stream()
        .anyMatch(line ->
            line.startsWith(field)
                && List.of(line.split("\\s+")).contains(Integer.toUnsignedString(id)));
  }
}
