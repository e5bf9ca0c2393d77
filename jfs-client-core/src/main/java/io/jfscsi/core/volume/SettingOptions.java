package io.jfscsi.core.volume;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonObject;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.options.OptionValues;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/**
 * The parts of a setting that both {@code format} and {@code config} change. Null is "not given".
 */
public final class SettingOptions {
  @Option(
      names = "--storage",
      paramLabel = "TYPE",
      description = "s3 (any store with the S3 API), minio or file. A new volume gets file.")
  @Nullable String storage;

  @Option(
      names = "--bucket",
      paramLabel = "URL",
      description =
          "The bucket's URL, or a directory. A new volume gets /var/jfs for root, else ~/.juicefs/local.")
  @Nullable String bucket;

  @Option(
      names = "--access-key",
      paramLabel = "KEY",
      description = "The store's access key. A new volume also reads ACCESS_KEY.")
  @Nullable String accessKey;

  @Option(
      names = "--secret-key",
      paramLabel = "KEY",
      description = "The store's secret key. A new volume also reads SECRET_KEY.")
  @Nullable String secretKey;

  @Option(
      names = "--session-token",
      paramLabel = "TOKEN",
      description = "The token of temporary keys. A new volume also reads SESSION_TOKEN.")
  @Nullable String sessionToken;

  @Option(
      names = "--storage-class",
      paramLabel = "CLASS",
      description = "The storage class of new objects.")
  @Nullable String storageClass;

  @Option(names = "--tag", paramLabel = "KEY=VALUE", description = "A tag for new objects.")
  @Nullable String tag;

  @Option(
      names = "--capacity",
      paramLabel = "SIZE",
      converter = OptionValues.SizeInGib.class,
      description = "The volume's space limit; a bare number is GiB, 0 is none.")
  @Nullable Long capacityBytes;

  @Option(
      names = "--inodes",
      paramLabel = "N",
      description = "The volume's inode limit; 0 is none.")
  @Nullable Long inodes;

  @Option(
      names = "--trash-days",
      paramLabel = "DAYS",
      description = "How long deleted files are kept; 0 turns the trash off. A new volume gets 1.")
  @Nullable Integer trashDays;

  @Option(names = "--enable-acl", description = "Turn POSIX ACLs on, for good.")
  @Nullable Boolean enableAcl;

  @Option(
      names = "--ranger-rest-url",
      paramLabel = "URL",
      description = "Stored for JuiceFS's Hadoop SDK.")
  @Nullable String rangerUrl;

  @Option(
      names = "--ranger-service",
      paramLabel = "NAME",
      description = "Stored for JuiceFS's Hadoop SDK.")
  @Nullable String rangerService;

  @Option(
      names = "--kerberos-config-file",
      paramLabel = "FILE",
      description = "Its content is stored for JuiceFS's Hadoop SDK.")
  @Nullable Path kerberosFile;

  public boolean describesTier() {
    return storageClass != null || tag != null;
  }

  /** An unsealed setting with these options applied. Storage class and tag go to the given tier. */
  public Setting applyTo(Setting plain, int tier) throws FsException {
    requireNotNegative("inodes", inodes);
    requireNotNegative("trash-days", trashDays);
    if (plain.aclEnabled() && Boolean.FALSE.equals(enableAcl)) {
      throw new FsException(Errno.EINVAL, "ACLs cannot be turned off again");
    }
    var edit = new SettingEdit(plain);
    if (accessKey != null && !accessKey.strip().equals(plain.text("AccessKey"))) {
      // A token belongs to one pair of keys.
      edit.text("SessionToken", "");
    }
    edit.text("Storage", storage == null ? null : storage.toLowerCase(Locale.ROOT))
        .text("Bucket", bucket)
        .text("AccessKey", accessKey)
        .text("SecretKey", secretKey)
        .text("SessionToken", sessionToken)
        .number("Capacity", capacityBytes)
        .number("Inodes", inodes)
        .number("TrashDays", trashDays)
        .flag("EnableACL", enableAcl)
        .text("RangerRestUrl", rangerUrl)
        .text("RangerService", rangerService)
        .text("KerbConf", kerberosFile == null ? null : readFile(kerberosFile));
    Setting edited = edit.setting();
    String directory = edited.text("Bucket");
    if (bucket != null
        && edited.text("Storage").equals("file")
        && !directory.isEmpty()
        && !directory.contains("://")) {
      edit.text("Bucket", Path.of(directory).toAbsolutePath().normalize() + "/");
    }
    if (edited.aclEnabled()) {
      edit.requireClient("1.2.0-A");
    }
    if (!(edited.text("RangerRestUrl") + edited.text("RangerService")).isEmpty()) {
      edit.requireClient("1.3.0-A");
    }
    if (!edited.text("KerbConf").isEmpty() || tier != 0 || (tag != null && !tag.isBlank())) {
      edit.requireClient("1.4.0-A");
    }
    return describesTier() ? edit.setting().with(json -> putTier(json, tier)) : edit.setting();
  }

  private void putTier(JsonObject setting, int id) {
    JsonObject tiers =
        setting.get("Tiers") instanceof JsonObject stored ? stored : new JsonObject();
    if (!tiers.has("0")) {
      tiers.add(
          "0",
          newTier(0, setting.has("StorageClass") ? setting.get("StorageClass").getAsString() : ""));
    }
    JsonObject tier =
        tiers.get(Integer.toString(id)) instanceof JsonObject stored ? stored : newTier(id, "");
    if (storageClass != null) {
      tier.addProperty("StorageClass", storageClass.strip());
      if (id == 0) {
        setting.addProperty("StorageClass", storageClass.strip());
      }
    }
    if (tag != null) {
      tier.addProperty("Tag", tag.strip());
    }
    tiers.add(Integer.toString(id), tier);
    setting.add("Tiers", tiers);
  }

  static JsonObject newTier(int id, String storageClass) {
    var tier = new JsonObject();
    tier.addProperty("ID", id);
    tier.addProperty("StorageClass", storageClass);
    tier.addProperty("Tag", "");
    return tier;
  }

  public static void requireNotNegative(String option, @Nullable Number value) throws FsException {
    if (value != null && value.longValue() < 0) {
      throw new FsException(Errno.EINVAL, option + " cannot be negative");
    }
  }

  static String readFile(Path file) throws FsException {
    try (InputStream in = Files.newInputStream(file)) {
      byte[] content = in.readNBytes(1 << 20);
      if (in.read() >= 0) {
        throw new FsException(Errno.EINVAL, file + " is larger than 1 MiB");
      }
      return new String(content, UTF_8).replace("\ufeff", "");
    } catch (IOException e) {
      throw new FsException(
          Errno.EINVAL, "cannot read " + file + (Files.exists(file) ? "" : ": no such file"), e);
    }
  }
}
