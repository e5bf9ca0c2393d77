package io.jfscsi.core.meta.sql;

import io.jfscsi.core.Confinement;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.UrlText;
import io.jfscsi.core.log.Redaction;
import io.jfscsi.core.meta.engine.EngineOptions;
import java.io.File;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The parts that the metadata URLs of all SQL databases share. No message repeats what may be a
 * password.
 */
final class SqlUrl {
  private static final Set<String> COMMON =
      Set.of("table_prefix", "max_open_conns", "max_idle_conns", "max_idle_time", "max_life_time");
  private static final Pattern SERVER = Pattern.compile("(\\[[\\w:.%]+]|[\\w.-]+)(?::(\\d{1,5}))?");

  /** An '@' after this belongs to the option's value. */
  private static final Pattern CREDENTIAL_OPTION =
      Pattern.compile("[?&](?:user|password|sslpassword)=");

  private final String scheme;
  private final String place;
  private final String[] credentials;
  private final Map<String, String> query = new HashMap<>();
  private final EngineOptions options;

  SqlUrl(String url, EngineOptions options) {
    this.options = options;
    scheme = url.substring(0, url.indexOf(':')).toLowerCase(Locale.ROOT);
    String rest = url.substring(url.indexOf(':') + 3);
    // The last '@', because people leave that character unescaped in passwords.
    Matcher optionsStart = CREDENTIAL_OPTION.matcher(rest);
    int at =
        scheme.startsWith("sqlite")
            ? -1
            : rest.lastIndexOf('@', optionsStart.find() ? optionsStart.start() : rest.length());
    credentials = rest.substring(0, Math.max(at, 0)).split(":", 2);
    String[] placeAndQuery = rest.substring(at + 1).split("\\?", 2);
    place = placeAndQuery[0];
    for (String pair : (placeAndQuery.length > 1 ? placeAndQuery[1] : "").split("&", -1)) {
      String[] parts = pair.split("=", 2);
      if (!pair.isEmpty()) {
        query.put(parts[0], parts.length > 1 ? UrlText.unescape(parts[1]) : "");
      }
    }
  }

  /** Only now are a driver's classes loaded. */
  Dialect dialect() throws FsException {
    return switch (scheme) {
      case "sqlite3", "sqlite" -> new Sqlite(this);
      case "postgres", "postgresql" -> new Postgres(this);
      default -> new Mysql(this);
    };
  }

  /** What lies between the credentials and the options. */
  String place() {
    return place;
  }

  String user() {
    return option(
        "user",
        credentials[0].isEmpty()
            ? System.getProperty("user.name")
            : UrlText.unescape(credentials[0]));
  }

  String password() throws FsException {
    String given =
        option("password", credentials.length > 1 ? UrlText.unescape(credentials[1]) : "");
    String password = given.isEmpty() ? options.password() : given;
    Redaction.hide(password);
    return password;
  }

  boolean has(String name) {
    return !option(name, "").isEmpty();
  }

  String option(String name, String otherwise) {
    return query.getOrDefault(name, otherwise);
  }

  int number(String name, int otherwise) throws FsException {
    if (!has(name)) {
      return otherwise;
    }
    if (!option(name, "").matches("\\d{1,9}")) {
      throw new FsException(Errno.EINVAL, name + " in the metadata URL must be a whole number");
    }
    return Integer.parseInt(option(name, ""));
  }

  /** The absolute path of a file that an option names. */
  String file(String name) throws FsException {
    var file = new File(option(name, ""));
    if (!file.isFile() || !file.canRead()) {
      throw new FsException(
          Errno.EINVAL, "cannot read " + file + ", the " + name + " of the metadata URL");
    }
    return file.getAbsolutePath();
  }

  /** One of these words, in any case; the first if the option is not given. */
  String choice(String name, String... words) throws FsException {
    for (String word : words) {
      if (!has(name) || word.equalsIgnoreCase(option(name, ""))) {
        return word;
      }
    }
    throw new FsException(
        Errno.EINVAL, name + " in the metadata URL must be one of " + String.join(", ", words));
  }

  void refuseOptionsBut(String... known) throws FsException {
    for (String name : query.keySet()) {
      if (!COMMON.contains(name) && !List.of(known).contains(name)) {
        throw new FsException(
            Errno.EINVAL, "the metadata URL has the unknown option '" + name + "'");
      }
    }
  }

  /** As {@code host:port}. */
  static String server(String text, int defaultPort, String example) throws FsException {
    Matcher parts = SERVER.matcher(text.strip());
    int port =
        !parts.matches()
            ? 0
            : parts.group(2) == null ? defaultPort : Integer.parseInt(parts.group(2));
    if (port < 1 || port > 65535) {
      throw malformed("no valid host and port", example);
    }
    return parts.group(1) + ":" + port;
  }

  static String database(String text, String example) throws FsException {
    String name = text.endsWith("/") ? text.substring(0, text.length() - 1) : text;
    if (name.isEmpty()) {
      throw malformed("no database", example);
    }
    return name;
  }

  static FsException malformed(String what, String example) {
    return new FsException(
        Errno.EINVAL, "the metadata URL has " + what + "; it should look like " + example);
  }

  /** Call before using something of this machine's, such as a socket or a key file. */
  void refuseIfConfined(String what) throws FsException {
    Confinement.refuse(options.environment(), what);
  }

  boolean isConfined() {
    return Confinement.holds(options.environment());
  }
}
