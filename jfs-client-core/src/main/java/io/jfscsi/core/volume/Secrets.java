package io.jfscsi.core.volume;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.log.Redaction;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;
import org.bouncycastle.jce.provider.BouncyCastleProvider;

/**
 * The secrets in a stored setting. Their key follows from the volume's UUID, so sealing keeps them
 * from a glance, not from whoever can read the database.
 */
public final class Secrets {
  /** Stands in for a secret that was left out of a dump or a report. */
  public static final String REMOVED = "removed";

  private static final List<String> CREDENTIALS = List.of("SecretKey", "SessionToken");
  private static final List<String> ALL = List.of("SecretKey", "SessionToken", "EncryptKey");
  private static final String SEALED = "KeyEncrypted";
  private static final int NONCE_BYTES = 12;

  private Secrets() {}

  /** The setting as it is stored. */
  public static Setting seal(Setting plain) {
    if (plain.flag(SEALED)) {
      return plain;
    }
    Setting sealed = plain;
    for (String field : ALL) {
      String secret = plain.text(field);
      if (!secret.isEmpty()) {
        String text = secret.equals(REMOVED) ? secret : encrypt(plain, secret);
        sealed =
            sealed.with(json -> {
              json.addProperty(field, text);
              json.addProperty(SEALED, true);
            });
      }
    }
    return sealed;
  }

  /** The setting with its secrets in plain text. Fails if one is missing. */
  public static Setting unseal(Setting stored) throws FsException {
    Setting plain = unsealPresent(stored);
    if (ALL.stream().anyMatch(field -> plain.text(field).equals(REMOVED))) {
      throw new FsException(
          Errno.EACCES,
          stored
              + " was loaded without its store credentials: set them with"
              + " 'jfs config META-URL --secret-key KEY' (and --session-token, if it had one)");
    }
    return plain;
  }

  /** As {@link #unseal}, but a secret that was removed stays so. */
  public static Setting unsealPresent(Setting stored) throws FsException {
    if (!stored.flag(SEALED)) {
      return stored;
    }
    Setting plain = stored.with(json -> json.remove(SEALED));
    for (String field : ALL) {
      String text = stored.text(field);
      if (!text.isEmpty() && !text.equals(REMOVED)) {
        String secret = decrypt(stored, field);
        plain = plain.with(json -> json.addProperty(field, secret));
      }
    }
    return plain;
  }

  /** The setting as it may be shown. */
  public static Setting withoutSecrets(Setting setting) {
    Setting shown = without(without(setting, ALL), List.of("KerbConf"));
    return new SettingEdit(shown).text("Bucket", Redaction.clean(setting.text("Bucket"))).setting();
  }

  /** The setting as it is dumped: the data's key stays, because nothing could replace it. */
  public static Setting withoutCredentials(Setting setting) {
    return without(setting, CREDENTIALS);
  }

  private static Setting without(Setting setting, List<String> fields) {
    return setting.with(json ->
        fields.stream()
            .filter(field -> !setting.text(field).isEmpty())
            .forEach(field -> json.addProperty(field, REMOVED)));
  }

  private static String encrypt(Setting setting, String secret) {
    byte[] nonce = new byte[NONCE_BYTES];
    new SecureRandom().nextBytes(nonce);
    try {
      byte[] body = cipher(setting, Cipher.ENCRYPT_MODE, nonce).doFinal(secret.getBytes(UTF_8));
      var sealed = ByteBuffer.allocate(NONCE_BYTES + body.length).put(nonce).put(body);
      return Base64.getEncoder().encodeToString(sealed.array());
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("this Java lacks a cipher", e);
    }
  }

  private static String decrypt(Setting setting, String field) throws FsException {
    try {
      byte[] sealed = Base64.getDecoder().decode(setting.text(field));
      Cipher cipher = cipher(setting, Cipher.DECRYPT_MODE, Arrays.copyOf(sealed, NONCE_BYTES));
      return new String(cipher.doFinal(sealed, NONCE_BYTES, sealed.length - NONCE_BYTES), UTF_8);
    } catch (GeneralSecurityException | IllegalArgumentException e) {
      throw new FsException(
          Errno.EINVAL, "the " + field + " of " + setting + " is damaged or another volume's", e);
    }
  }

  private static Cipher cipher(Setting setting, int mode, byte[] nonce)
      throws GeneralSecurityException {
    byte[] uuid = setting.uuid().getBytes(UTF_8);
    var parameters = new GCMParameterSpec(128, nonce);
    if (setting.text("EncryptAlgo").equals("sm4gcm")) {
      return Sm4.cipher(uuid, mode, parameters);
    }
    Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
    cipher.init(
        mode, new SecretKeySpec(MessageDigest.getInstance("MD5").digest(uuid), "AES"), parameters);
    return cipher;
  }

  /** A class of its own, so that other volumes do not load the provider. */
  private static final class Sm4 {
    static Cipher cipher(byte[] uuid, int mode, GCMParameterSpec parameters)
        throws GeneralSecurityException {
      var provider = new BouncyCastleProvider();
      MessageDigest digest = MessageDigest.getInstance("SM3", provider);
      digest.update(uuid);
      byte[] key = Arrays.copyOf(digest.digest(new byte[] {0, 0, 0, 1}), 16);
      Cipher cipher = Cipher.getInstance("SM4/GCM/NoPadding", provider);
      cipher.init(mode, new SecretKeySpec(key, "SM4"), parameters);
      return cipher;
    }
  }
}
