package io.jfscsi.csi.common.settings;

import io.jfscsi.core.FsException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The mounted ConfigMap, as it is now. A version that is invalid leaves the last good one in use.
 */
public final class ConfigFile {
  private static final Logger LOG = LoggerFactory.getLogger(ConfigFile.class);

  private final Path path;
  private String text = "";
  private DriverConfig config = DriverConfig.DEFAULTS;

  public ConfigFile(Path path) {
    this.path = path;
  }

  public synchronized DriverConfig current() {
    try {
      String now = read();
      if (!now.equals(text)) {
        text = now;
        config = DriverConfig.parse(now);
      }
    } catch (FsException | IOException e) {
      String notice = e.getMessage() + "; the earlier settings stay in use";
      if (!Objects.equals(config.notices(), List.of(notice))) {
        LOG.warn("{}", notice);
      }
      config = new DriverConfig(config.enableSetQuota(), config.patches(), List.of(notice));
    }
    return config;
  }

  private String read() throws IOException {
    try {
      return Files.readString(path);
    } catch (NoSuchFileException e) {
      return "";
    }
  }
}
