package io.jfscsi.core.store;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * What an upload says about an object's place in the store. Either part may be empty.
 *
 * @param tag {@code key=value}
 */
public record Tier(String storageClass, String tag) {
  private static final int COUNT = 4;

  /** A volume's tiers by id. One that the setting lacks is the same as tier 0. */
  static List<Tier> of(Setting setting, Map<String, String> overrides) throws FsException {
    JsonObject stored = setting.object("Tiers");
    JsonObject all = stored == null ? new JsonObject() : stored;
    Tier base = read(all, 0, new Tier(stored == null ? setting.text("StorageClass") : "", ""));
    Tier first =
        new Tier(
            overrides.getOrDefault("StorageClass", base.storageClass),
            overrides.getOrDefault("Tag", base.tag));
    List<Tier> tiers = new ArrayList<>();
    for (int id = 0; id < COUNT; id++) {
      Tier tier = id == 0 ? first : read(all, id, first);
      if (!tier.storageClass.matches("[\\w.-]*")) {
        throw new FsException(Errno.EINVAL, "a storage class is one word, such as STANDARD_IA");
      }
      if (!tier.tag.isEmpty() && tier.tag.indexOf('=') < 1) {
        throw new FsException(Errno.EINVAL, "the tag '" + tier.tag + "' is not key=value");
      }
      tiers.add(tier);
    }
    return List.copyOf(tiers);
  }

  private static Tier read(JsonObject all, int id, Tier fallback) {
    return all.get(Integer.toString(id)) instanceof JsonObject tier
        ? new Tier(text(tier.get("StorageClass")), text(tier.get("Tag")))
        : fallback;
  }

  private static String text(JsonElement value) {
    return value == null || value.isJsonNull() ? "" : value.getAsString();
  }
}
