package io.jfscsi.csi.common.client;

import java.util.List;
import java.util.Map;
import tools.jackson.databind.json.JsonMapper;

/**
 * What a client is told over its socket or in a Secret's file, and never in its pod's spec.
 *
 * @param format the name and flags for {@code jfs format}, or nothing to leave the file system be
 * @param mount flags of {@code jfs mount}
 * @param files the text of files that flags name
 */
public record ClientSettings(
    String metaUrl,
    List<String> format,
    List<String> mount,
    Map<String, String> env,
    Map<String, String> files) {

  public String toJson() {
    return JsonMapper.shared().writeValueAsString(this);
  }

  @Override
  public String toString() {
    return "settings for " + mount;
  }
}
