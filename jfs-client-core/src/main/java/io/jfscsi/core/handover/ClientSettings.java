package io.jfscsi.core.handover;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a client is told over its socket or in a Secret's file, and never in its pod's spec.
 *
 * @param name the file system's name
 * @param format keys for {@code FormatOptions.fromSecret}, or none to leave the file system be
 * @param mount flags of {@code jfs mount}
 * @param env variables to lay over the client's environment
 * @param capacityBytes a quota for the mounted directory if it has none yet, or 0
 * @param group a group to give the mounted directory to, as a pod's {@code fsGroup} asks
 */
public record ClientSettings(
    String metaUrl,
    String name,
    Map<String, String> format,
    List<String> mount,
    Map<String, String> env,
    long capacityBytes,
    @Nullable Integer group) {
  /** The mode bits that let a group write in a directory, and be inherited below it. */
  public static final int SETGID_AND_GROUP_RWX = 02070;

  public ClientSettings(
      String metaUrl,
      String name,
      Map<String, String> format,
      List<String> mount,
      Map<String, String> env,
      long capacityBytes) {
    this(metaUrl, name, format, mount, env, capacityBytes, null);
  }

  public ClientSettings withGroup(@Nullable Integer id) {
    return new ClientSettings(metaUrl, name, format, mount, env, capacityBytes, id);
  }

  public ClientSettings withEnv(Map<String, String> variables) {
    return new ClientSettings(metaUrl, name, format, mount, variables, capacityBytes, group);
  }

  public static ClientSettings fromJson(String json) {
    return Signal.JSON.fromJson(json, ClientSettings.class);
  }

  public String toJson() {
    return Signal.JSON.toJson(this);
  }

  @Override
  public String toString() {
    return "settings for " + name;
  }
}
