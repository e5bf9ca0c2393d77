package io.jfscsi.e2e.client;

import io.jfscsi.e2e.fixture.Client;
import io.jfscsi.e2e.fixture.Command;
import io.jfscsi.e2e.fixture.Rig;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The choices of {@code format} that change what is stored. */
public enum FormatOption {
  DEFAULTS,
  NO_TRASH("--trash-days=0"),
  SMALL_BLOCKS("--block-size=64K"),
  HASH_PREFIX("--hash-prefix"),
  SHARDS("--shards=3"),
  ACLS("--enable-acl"),
  LZ4("--compress=lz4"),
  ZSTD("--compress=zstd"),
  AES("--encrypt-algo=aes256gcm-rsa"),
  CHACHA20("--encrypt-algo=chacha20-rsa"),
  SM4("--encrypt-algo=sm4gcm");

  private final String flag;

  FormatOption() {
    this("");
  }

  FormatOption(String flag) {
    this.flag = flag;
  }

  public List<String> flags(Rig rig) {
    var flags = new ArrayList<String>();
    if (!flag.isEmpty()) {
      flags.add(flag);
    }
    if (flag.startsWith("--encrypt")) {
      Path key = rig.folder().resolve("key.pem");
      Command.of("openssl", "genrsa", "-aes256", "-passout", "stdin", "-out", key, 2048)
          .input(Client.KEY_PASSPHRASE)
          .output();
      flags.add("--encrypt-rsa-key=" + key);
    }
    return flags;
  }
}
