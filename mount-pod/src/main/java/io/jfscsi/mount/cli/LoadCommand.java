package io.jfscsi.mount.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.console.Table;
import io.jfscsi.core.maintenance.DumpCodec;
import io.jfscsi.core.maintenance.Load;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.store.crypto.Envelope;
import io.jfscsi.core.volume.Secrets;
import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "load",
    description =
        "Fill an empty database from a dump or a backup. Never use the old database and the new one together.",
    footer = {
      "  jfs load redis://redis/1 meta.json.gz",
      "  jfs dump --keep-secret-key redis://redis/1 | jfs load postgres://jfs@db/jfs"
    })
final class LoadCommand extends Subcommand {
  @Parameters(index = "0", paramLabel = "META-URL", description = META_URL)
  String url = "";

  @Parameters(
      index = "1",
      arity = "0..1",
      paramLabel = "FILE",
      description = "JSON: plain, gzip or zstd. Default: standard input.")
  String file = "-";

  @Option(
      names = "--encrypt-rsa-key",
      paramLabel = "PEM",
      description =
          "The private key of an encrypted volume's backup; its passphrase is in JFS_RSA_PASSPHRASE.")
  @Nullable Path key;

  @Option(
      names = "--encrypt-algo",
      paramLabel = "NAME",
      description = "That volume's cipher (default: ${DEFAULT-VALUE}).")
  String algorithm = "aes256gcm-rsa";

  /** Accepted so that JuiceFS command lines work; it applies to binary dumps only. */
  @Option(names = "--threads", hidden = true)
  int threads;

  @Option(
      names = {"--binary", "--stat"},
      hidden = true)
  boolean binary;

  @Override
  void run() throws FsException, IOException {
    if (binary) {
      throw misuse("binary dumps are not supported; dump again without --binary");
    }
    Load.Result result;
    // Unlike a channel's stream, this one also reads a named pipe.
    try (InputStream in = decrypted(file.equals("-") ? System.in : new FileInputStream(file));
        Engine engine = connect(url);
        Progress progress = progress("Loading", "entries")) {
      result = Load.run(engine, in, progress);
    }
    Setting setting = result.setting();
    out()
        .println(
            Table.printable(
                "Loaded %s (UUID %s): %d inodes, %s"
                    .formatted(
                        setting,
                        setting.uuid(),
                        result.usage().inodes(),
                        Table.size(result.usage().space()))));
    if (Stream.of("SecretKey", "SessionToken")
        .anyMatch(field -> setting.text(field).equals(Secrets.REMOVED))) {
      out()
          .println(
              "The dump lacks the store's credentials. Set them before mounting: jfs config META-URL --secret-key KEY");
    }
  }

  private InputStream decrypted(InputStream stored) throws FsException, IOException {
    if (key == null) {
      return stored;
    }
    var in = new BufferedInputStream(stored);
    // JuiceFS stores an encrypted volume's large backups in the clear.
    if (DumpCodec.of(in) != DumpCodec.PLAIN) {
      return in;
    }
    try (in) {
      Envelope envelope =
          Envelope.of(
              Files.readString(key, ISO_8859_1),
              System.getenv().getOrDefault("JFS_RSA_PASSPHRASE", ""),
              algorithm);
      return new ByteArrayInputStream(envelope.open(file, in.readAllBytes()));
    }
  }
}
