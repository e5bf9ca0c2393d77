package io.jfscsi.core.volume;

import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import org.jspecify.annotations.Nullable;

/** Changes to a setting's fields. A null value, or the value that a field has, changes nothing. */
public final class SettingEdit {
  private Setting setting;

  public SettingEdit(Setting setting) {
    this.setting = setting;
  }

  public Setting setting() {
    return setting;
  }

  public SettingEdit text(String field, @Nullable String value) {
    if (value != null && !value.strip().equals(setting.text(field).strip())) {
      setting = setting.with(json -> json.addProperty(field, value.strip()));
    }
    return this;
  }

  public SettingEdit number(String field, @Nullable Number value) {
    if (value != null && value.longValue() != setting.number(field)) {
      setting = setting.with(json -> json.addProperty(field, value));
    }
    return this;
  }

  public SettingEdit flag(String field, @Nullable Boolean value) {
    if (value != null && value != setting.flag(field)) {
      setting = setting.with(json -> json.addProperty(field, value));
    }
    return this;
  }

  /** Keeps clients older than this version away, unless the setting is stricter already. */
  public SettingEdit requireClient(String version) throws FsException {
    String least = setting.text("MinClientVersion");
    return least.isEmpty() || ClientVersion.parse(least).compareTo(ClientVersion.parse(version)) < 0
        ? text("MinClientVersion", version)
        : this;
  }
}
