package io.jfscsi.csi.common.settings;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A file system's Secret.
 *
 * @param formatFlags flags of {@code jfs format}, as {@code --flag=value}; they hold the keys
 * @param environment variables for the client
 * @param configs names of further Secrets, each with the directory where the client sees it
 * @param rsaKey the PEM text of the key that encrypts the data
 */
public record Credentials(
    String name,
    String metaUrl,
    List<String> formatFlags,
    Map<String, String> environment,
    Map<String, String> configs,
    @Nullable String rsaKey) {

  private static final List<String> FORMAT_KEYS =
      List.of(
          "storage",
          "bucket",
          "access-key",
          "secret-key",
          "session-token",
          "block-size",
          "compress",
          "trash-days",
          "capacity",
          "inodes",
          "shards");

  public static Credentials parse(Map<String, String> secret) throws FsException {
    if (secret.isEmpty()) {
      throw new FsException(
          Errno.EINVAL,
          "no Secret came with the volume; name one in the StorageClass's"
              + " csi.storage.k8s.io/*-secret-name parameters or the PV's nodePublishSecretRef");
    }
    var fields = new Fields("the Secret's key", secret);
    if (fields.text("metaurl").isEmpty() && fields.text("token").isPresent()) {
      throw new FsException(
          Errno.ENOTSUP,
          "the Secret has a 'token' and no 'metaurl': the Enterprise Edition is not supported");
    }
    String metaUrl = fields.required("metaurl");
    return new Credentials(
        fields.required("name"),
        metaUrl.contains("://") ? metaUrl : "redis://" + metaUrl,
        formatFlags(fields),
        fields.map("envs"),
        fields.map("configs"),
        fields.text("encrypt_rsa_key").orElse(null));
  }

  /** Whether the Secret says where data goes. Only then may it create or update a file system. */
  public boolean describesStorage() {
    return formatFlags.stream().anyMatch(flag -> flag.startsWith("--storage="))
        && formatFlags.stream().anyMatch(flag -> flag.startsWith("--bucket="));
  }

  private static List<String> formatFlags(Fields fields) throws FsException {
    Map<String, String> flags = new LinkedHashMap<>();
    for (String key : FORMAT_KEYS) {
      Optional<String> value = fields.text(key).or(() -> fields.text(key.replace("-", "")));
      value.ifPresent(text -> flags.put(key, "=" + text));
    }
    for (String item : fields.list("format-options")) {
      MountOptions.Option option = MountOptions.Option.parse(item);
      if (!option.isWellFormed()) {
        throw fields.invalid("format-options", "must be a comma list of flag or flag=value");
      }
      flags.put(option.name(), option.value() == null ? "" : "=" + option.value());
    }
    List<String> arguments = new ArrayList<>();
    flags.forEach((name, value) -> arguments.add("--" + name + value));
    return List.copyOf(arguments);
  }

  @Override
  public String toString() {
    return "credentials of " + name;
  }
}
