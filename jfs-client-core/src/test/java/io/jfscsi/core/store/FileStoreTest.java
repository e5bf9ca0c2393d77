package io.jfscsi.core.store;

import io.jfscsi.core.Errno;
import io.jfscsi.core.Setting;
import io.jfscsi.core.testing.MinioServer;
import io.jfscsi.core.testing.Samples;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FileStoreTest extends StoreContract {
  @TempDir Path folder;

  @Override
  Setting newVolume(String suffix) {
    return MinioServer.setting("file", folder + "/bucket" + suffix + "/");
  }

  @Test
  void keepsKeysInsideItsDirectory() {
    Samples.assertFails(
        Errno.EINVAL, "names no file", () -> store.put("../../outside", new byte[1]));
  }

  @Test
  void refusesOtherStoragesByName() {
    Samples.assertFails(Errno.ENOTSUP, "'wasb'", () -> open(MinioServer.setting("wasb", "name")));
  }
}
