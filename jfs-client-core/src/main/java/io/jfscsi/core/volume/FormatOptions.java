package io.jfscsi.core.volume;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.log.Redaction;
import io.jfscsi.core.options.OptionValues;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.UnmatchedArgumentException;

/** What {@code format} is told, on the command line or by a Secret. Null is "not given". */
public final class FormatOptions {
  private static final List<String> SECRET_KEYS =
      List.of(
          "storage",
          "bucket",
          "accesskey",
          "access-key",
          "secretkey",
          "secret-key",
          "block-size",
          "compress",
          "trash-days",
          "capacity",
          "inodes",
          "shards");
  private static final List<String> COMPRESSIONS = List.of("none", "lz4", "zstd");
  private static final List<String> CIPHERS = List.of("aes256gcm-rsa", "chacha20-rsa", "sm4gcm");

  @Mixin SettingOptions changeable = new SettingOptions();

  @Option(
      names = "--block-size",
      paramLabel = "SIZE",
      converter = OptionValues.SizeInKib.class,
      description =
          "Rounded down to a power of two from 64K to 16M; a bare number is KiB. Default: 4M.")
  @Nullable Long blockBytes;

  @Option(
      names = "--compress",
      paramLabel = "NAME",
      description = "none (the default), lz4 or zstd.")
  @Nullable String compression;

  @Option(
      names = "--encrypt-rsa-key",
      paramLabel = "FILE",
      description =
          "Encrypt data under this PEM private key (RSA or SM2). Its passphrase is read from JFS_RSA_PASSPHRASE.")
  @Nullable Path keyFile;

  @Option(
      names = "--encrypt-algo",
      paramLabel = "NAME",
      description = "aes256gcm-rsa (the default), chacha20-rsa or sm4gcm.")
  @Nullable String cipher;

  @Option(names = "--hash-prefix", description = "Spread object keys over 256 prefixes.")
  @Nullable Boolean hashPrefix;

  @Option(
      names = "--shards",
      paramLabel = "N",
      description = "Spread objects over up to 256 buckets, numbered by %%d in --bucket.")
  @Nullable Integer shards;

  @Option(names = "--no-update", description = "If the volume exists, change nothing.")
  boolean noUpdate;

  @Option(
      names = "--force",
      description = "Change the name or layout of a volume that has never held data.")
  boolean force;

  private @Nullable String keyText;

  /** In a pod the default directory would vanish with the container. */
  private boolean needsBucket;

  /** From the arguments of {@code jfs format}, without URL and name. */
  public static FormatOptions parse(String... args) throws FsException {
    var options = new FormatOptions();
    try {
      new CommandLine(options)
          .setExpandAtFiles(false)
          .setOverwrittenOptionsAllowed(true)
          .setInterpolateVariables(false)
          .parseArgs(args);
    } catch (UnmatchedArgumentException e) {
      throw new FsException(
          Errno.EINVAL,
          "unknown format option " + e.getUnmatched().getFirst().replaceFirst("(?s)=.*", ""));
    } catch (ParameterException e) {
      throw new FsException(Errno.EINVAL, Redaction.clean(String.valueOf(e.getMessage())));
    }
    return options;
  }

  /**
   * From a Secret's keys, {@code format-options} and {@code encrypt_rsa_key} among them. It reads
   * no file.
   */
  public static FormatOptions fromSecret(Map<String, String> secret) throws FsException {
    List<String> args = new ArrayList<>();
    for (String key : SECRET_KEYS) {
      String value = value(secret, key);
      if (!value.isEmpty()) {
        args.add("--" + key.replaceFirst("(?<!-)key$", "-key") + "=" + value);
      }
    }
    for (String item : value(secret, "format-options").split("[,\\n]", -1)) {
      String[] parts = item.split("=", 2);
      String flag = parts[0].strip().replaceFirst("^-+", "");
      if (parts.length == 2 && (flag.isEmpty() || parts[1].isBlank())) {
        throw new FsException(
            Errno.EINVAL, "format-options: '" + flag + "=' is not flag or flag=value");
      }
      if (!flag.isEmpty()) {
        args.add("--" + flag + (parts.length == 2 ? "=" + parts[1].strip() : ""));
      }
    }
    FormatOptions options = parse(args.toArray(String[]::new));
    String key = value(secret, "encrypt_rsa_key");
    if (options.keyFile != null && key.isEmpty()) {
      throw new FsException(
          Errno.EINVAL,
          "format-options cannot name a key file: put the PEM text in the Secret's encrypt_rsa_key");
    }
    if (options.changeable.kerberosFile != null || options.force) {
      throw new FsException(
          Errno.EINVAL,
          "format-options cannot hold force or kerberos-config-file: run 'jfs format' for those");
    }
    options.keyFile = null;
    options.keyText = key.isEmpty() ? null : key;
    options.needsBucket = true;
    return options;
  }

  private static String value(Map<String, String> secret, String key) {
    return secret.getOrDefault(key, "").replace("\ufeff", "").strip();
  }

  boolean lacksBucket() {
    return needsBucket && changeable.bucket == null;
  }

  /** The PEM text of the data's key; empty for none. */
  String key() throws FsException {
    String key =
        keyFile != null
            ? SettingOptions.readFile(keyFile)
            : Objects.requireNonNullElse(keyText, "");
    if (keyFile != null && key.isBlank()) {
      throw new FsException(Errno.EINVAL, keyFile + " is empty");
    }
    return key;
  }

  String cipher() throws FsException {
    return cipher == null ? CIPHERS.getFirst() : oneOf("encrypt-algo", cipher, CIPHERS);
  }

  /** An unsealed setting with all but the encryption applied. */
  Setting applyTo(Setting plain) throws FsException {
    if (shards != null && (shards < 0 || shards > 256)) {
      throw new FsException(Errno.EINVAL, "shards must be from 0 to 256");
    }
    var edit =
        new SettingEdit(changeable.applyTo(plain, 0))
            .number("Shards", shards)
            .flag("HashPrefix", hashPrefix);
    if (blockBytes != null) {
      edit.number("BlockSize", Math.clamp(Long.highestOneBit(blockBytes) >> 10, 64, 16 << 10));
    }
    if (compression != null) {
      String wanted = oneOf("compress", compression, COMPRESSIONS);
      String stored = plain.text("Compression");
      if (!wanted.equalsIgnoreCase(stored.isEmpty() ? "none" : stored)) {
        edit.text("Compression", wanted);
      }
    }
    return edit.setting();
  }

  private static String oneOf(String option, String value, List<String> choices)
      throws FsException {
    String clean = value.strip().toLowerCase(Locale.ROOT);
    if (!choices.contains(clean)) {
      throw new FsException(
          Errno.EINVAL, option + " is '" + value + "', not one of " + String.join(", ", choices));
    }
    return clean;
  }
}
