package io.jfscsi.csi.common.settings;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.options.OptionList;
import java.util.Map;
import java.util.Optional;

/**
 * A file system's Secret.
 *
 * @param format its keys for {@code FormatOptions.fromSecret}
 * @param environment variables for the client
 * @param configs names of further Secrets, each with the directory where the client sees it
 */
public record Credentials(
    String name,
    String metaUrl,
    Map<String, String> format,
    Map<String, String> environment,
    Map<String, String> configs) {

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
        fields.without("name", "metaurl", "envs", "configs"),
        fields.map("envs"),
        fields.map("configs"));
  }

  /** Whether the Secret says where data goes. Only then may it create or update a file system. */
  public boolean describesStorage() {
    return formatFlag("storage").isPresent() && formatFlag("bucket").isPresent();
  }

  /** A flag of {@code jfs format}, from {@code format-options} or else from its own key. */
  public Optional<String> formatFlag(String name) {
    var fields = new Fields("the Secret's key", format);
    var options = OptionList.of(fields.text("format-options").stream().toList());
    return Optional.ofNullable(options.value(name)).or(() -> fields.text(name));
  }

  @Override
  public String toString() {
    return "credentials of " + name;
  }
}
