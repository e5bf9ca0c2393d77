package io.jfscsi.core;

import com.google.gson.GsonBuilder;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParseException;
import com.google.gson.JsonParser;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A volume's stored setting. Immutable; fields that we do not know survive a rewrite. */
public final class Setting {
  private final JsonObject json;

  private Setting(JsonObject json) {
    this.json = json;
  }

  public static Setting empty() {
    return new Setting(new JsonObject());
  }

  public static Setting parse(String text) throws FsException {
    try {
      if (JsonParser.parseString(text) instanceof JsonObject json
          && json.has("Name")
          && json.has("UUID")) {
        return new Setting(json);
      }
    } catch (JsonParseException e) {
      throw foreign(e);
    }
    throw foreign(null);
  }

  private static FsException foreign(@Nullable Exception cause) {
    return new FsException(
        Errno.EINVAL, "the database holds a 'setting' that is not a JuiceFS volume's", cause);
  }

  /** A copy with the given changes to its JSON. */
  public Setting with(Consumer<JsonObject> change) {
    JsonObject copy = json.deepCopy();
    change.accept(copy);
    return new Setting(copy);
  }

  public String toJson() {
    return new GsonBuilder().setPrettyPrinting().disableHtmlEscaping().create().toJson(json);
  }

  public String name() {
    return text("Name");
  }

  public String uuid() {
    return text("UUID");
  }

  public int blockSizeBytes() {
    return (int) number("BlockSize") << 10;
  }

  public long capacityBytes() {
    return number("Capacity");
  }

  public long inodeLimit() {
    return number("Inodes");
  }

  public int trashDays() {
    return (int) number("TrashDays");
  }

  public boolean dirStats() {
    return flag("DirStats");
  }

  public boolean userGroupQuota() {
    return flag("UserGroupQuota");
  }

  public boolean aclEnabled() {
    return flag("EnableACL");
  }

  public boolean changeLog() {
    return flag("ChangeLog");
  }

  /** A text field, or "" if it is absent. */
  public String text(String field) {
    JsonElement value = json.get(field);
    return value == null || value.isJsonNull() ? "" : value.getAsString();
  }

  /** A numeric field, or 0 if it is absent. */
  public long number(String field) {
    JsonElement value = json.get(field);
    return value == null || value.isJsonNull() ? 0 : value.getAsLong();
  }

  public boolean flag(String field) {
    JsonElement value = json.get(field);
    return value != null && !value.isJsonNull() && value.getAsBoolean();
  }

  /** A copy of a field that holds an object, or null. */
  public @Nullable JsonObject object(String field) {
    return json.get(field) instanceof JsonObject object ? object.deepCopy() : null;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Setting setting && json.equals(setting.json);
  }

  @Override
  public int hashCode() {
    return json.hashCode();
  }

  /** Names the volume and nothing else, because the setting holds credentials. */
  @Override
  public String toString() {
    return "volume " + name();
  }
}
