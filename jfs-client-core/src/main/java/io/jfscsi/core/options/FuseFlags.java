package io.jfscsi.core.options;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;

/** What a mount tells the kernel, and how it treats callers. A part of {@link ClientFlags}. */
public final class FuseFlags {
  private static final Duration SECOND = Duration.ofSeconds(1);
  private static final Pattern OWNER = Pattern.compile("(\\d{1,10})(?:\\s*:\\s*(\\d{1,10}))?");

  /** How requests reach the client. */
  public enum Transport {
    DEVICE,
    LIBFUSE
  }

  /** Whom a squashed caller acts as. The ids are unsigned. */
  public record Owner(int uid, int gid) {}

  @Option(
      names = "-o",
      paramLabel = "OPTION[,OPTION]",
      description = "FUSE options, such as ro, allow_other or noexec.")
  List<String> options = new ArrayList<>();

  @Option(
      names = "--fuse",
      paramLabel = "TRANSPORT",
      converter = Transports.class,
      description = "device (the default) or libfuse.")
  Transport transport = Transport.DEVICE;

  @Option(
      names = "--attr-cache",
      paramLabel = "TIME",
      converter = OptionValues.Time.class,
      description = "How old attributes may be. Default: 1s.")
  Duration attrCache = SECOND;

  @Option(
      names = "--entry-cache",
      paramLabel = "TIME",
      converter = OptionValues.Time.class,
      description = "How old a file's name may be. Default: 1s.")
  Duration entryCache = SECOND;

  @Option(
      names = "--dir-entry-cache",
      paramLabel = "TIME",
      converter = OptionValues.Time.class,
      description = "How old a directory's name may be. Default: 1s.")
  Duration dirEntryCache = SECOND;

  @Option(
      names = "--negative-entry-cache",
      paramLabel = "TIME",
      converter = OptionValues.Time.class,
      description = "How long a name is remembered as missing. Default: 0s.")
  Duration negativeEntryCache = Duration.ZERO;

  @Option(
      names = "--open-cache",
      paramLabel = "TIME",
      converter = OptionValues.Time.class,
      description =
          "Let open use attributes this old, which gives up close-to-open consistency. Default: 0s.")
  Duration openCache = Duration.ZERO;

  @Option(
      names = "--enable-xattr",
      description = "Allow extended attributes; a volume with ACLs always does.")
  boolean xattrs;

  @Option(names = "--enable-cap", description = "Allow the attribute security.capability.")
  boolean capabilities;

  @Option(names = "--enable-selinux", description = "Allow the attribute security.selinux.")
  boolean selinux;

  @Option(names = "--enable-ioctl", description = "Allow the chattr flags i, a and s.")
  boolean ioctl;

  @Option(
      names = "--root-squash",
      paramLabel = "UID:GID",
      converter = Owners.class,
      description = "Root acts as this user.")
  @Nullable Owner rootSquash;

  @Option(
      names = "--all-squash",
      paramLabel = "UID:GID",
      converter = Owners.class,
      description = "Everybody acts as this user.")
  @Nullable Owner allSquash;

  @Option(
      names = "--umask",
      paramLabel = "MODE",
      converter = OptionValues.OctalMode.class,
      description = "Replaces the callers' umask.")
  @Nullable Integer umask;

  @Option(
      names = "--max-fuse-io",
      paramLabel = "SIZE",
      converter = OptionValues.SizeInBytes.class,
      description = "The largest request, from 4K to 1M (the default).")
  long maxIoBytes = OptionValues.MIB;

  @Option(
      names = "--prefix-internal",
      description = "Begin the names of the virtual files and the trash with .jfs.")
  boolean prefixInternal;

  static final class Transports implements ITypeConverter<Transport> {
    @Override
    public Transport convert(String text) {
      return OptionValues.choice(text, Transport.class);
    }
  }

  static final class Owners implements ITypeConverter<Owner> {
    @Override
    public Owner convert(String text) {
      Matcher ids = OWNER.matcher(text.strip());
      if (ids.matches()) {
        long uid = Long.parseLong(ids.group(1));
        long gid = ids.group(2) == null ? uid : Long.parseLong(ids.group(2));
        if (Math.max(uid, gid) < 0xffff_ffffL) {
          return new Owner((int) uid, (int) gid);
        }
      }
      throw OptionValues.invalid(text, "a numeric UID:GID, such as 65534:65534");
    }
  }

  void validate() throws FsException {
    options().validate();
    if (maxIoBytes < 4 * OptionValues.KIB) {
      throw new FsException(
          Errno.EINVAL, "--max-fuse-io must be at least 4K; a bare number is bytes");
    }
  }

  /** What {@code -o} gave. */
  public FuseOptions options() {
    return new FuseOptions(OptionList.split(options));
  }

  public Transport transport() {
    return transport;
  }

  public Duration attrCache() {
    return attrCache;
  }

  public Duration entryCache() {
    return entryCache;
  }

  public Duration dirEntryCache() {
    return dirEntryCache;
  }

  public Duration negativeEntryCache() {
    return negativeEntryCache;
  }

  public Duration openCache() {
    return openCache;
  }

  public boolean enableXattr() {
    return xattrs || capabilities || selinux;
  }

  public boolean enableCap() {
    return capabilities;
  }

  public boolean enableSelinux() {
    return selinux;
  }

  public boolean enableIoctl() {
    return ioctl;
  }

  public @Nullable Owner rootSquash() {
    return rootSquash;
  }

  /** It wins over {@link #rootSquash}. */
  public @Nullable Owner allSquash() {
    return allSquash;
  }

  public @Nullable Integer umask() {
    return umask;
  }

  /** Whole pages, and no more than the kernel sends. */
  public int maxIoBytes() {
    return (int) Math.min(maxIoBytes, OptionValues.MIB) & -4096;
  }

  public boolean prefixInternal() {
    return prefixInternal;
  }
}
