package io.jfscsi.core.meta.sql;

import com.zaxxer.hikari.HikariConfig;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import java.io.IOException;
import java.nio.file.*;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.SQLException;
import java.util.List;

/** {@code sqlite3://path}: a file that the processes of one machine can share. */
final class Sqlite extends Dialect {
  private final Path file;
  private final String journal;
  private final String synchronous;
  private final int busyMillis;

  Sqlite(SqlUrl url) throws FsException {
    super(url);
    url.refuseOptionsBut(
        "cache",
        "_journal",
        "_journal_mode",
        "_timeout",
        "_busy_timeout",
        "_sync",
        "_synchronous",
        "_txlock");
    if (url.place().isEmpty() || url.place().equals(":memory:") || url.place().contains("\0")) {
      throw new FsException(
          Errno.EINVAL, "the metadata URL names no file; it should look like sqlite3://demo.db");
    }
    file = Path.of(url.place()).toAbsolutePath();
    if (Files.isDirectory(file)) {
      throw new FsException(Errno.EINVAL, file + " is a directory, not a SQLite database");
    }
    journal =
        url.choice(
            url.has("_journal") ? "_journal" : "_journal_mode",
            "WAL",
            "DELETE",
            "TRUNCATE",
            "PERSIST");
    // With less than FULL, a power cut undoes commits that fsync has vouched for.
    synchronous =
        url.choice(url.has("_sync") ? "_sync" : "_synchronous", "FULL", "NORMAL", "EXTRA", "OFF");
    busyMillis = url.number("_timeout", url.number("_busy_timeout", 5000));
  }

  @Override
  String address() {
    return "sqlite3://" + file;
  }

  @Override
  void configure(HikariConfig pool) {
    pool.setDriverClassName("org.sqlite.JDBC");
    // As a URI, no character of the path means anything to the driver.
    pool.setJdbcUrl("jdbc:sqlite:" + file.toUri().toASCIIString() + "?mode=rw");
    pool.addDataSourceProperty("journal_mode", journal);
    pool.addDataSourceProperty("synchronous", synchronous);
    pool.addDataSourceProperty("busy_timeout", Integer.toString(busyMillis));
    pool.addDataSourceProperty("jdbc.get_generated_keys", "false");
  }

  @Override
  boolean mayExist() {
    return !Files.notExists(file);
  }

  /** Only its owner may read the file, as the setting in it holds the store's keys. */
  @Override
  void create() throws FsException {
    try {
      Files.createFile(
          file, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
    } catch (FileAlreadyExistsException made) {
      // Whoever made it chose its mode.
    } catch (NoSuchFileException e) {
      throw new FsException(
          Errno.ENOENT, "cannot create " + file + ": its directory does not exist", e);
    } catch (IOException e) {
      throw new FsException(
          Errno.EACCES, "cannot create " + file + ": its directory is not writable", e);
    }
  }

  @Override
  Fault classify(SQLException error) {
    return switch (error.getErrorCode() & 0xFF) {
      case 5, 6, 15, 19 -> Fault.RACE; // Busy, locked, lost a race for the log, duplicate.
      case 3, 14 -> Fault.REFUSED;
      case 8 -> Fault.READ_ONLY;
      case 13 -> Fault.NO_ROOM;
      case 26 -> Fault.NOT_A_DATABASE;
      default -> Fault.OTHER;
    };
  }

  @Override
  String spell(Table.Type type) {
    return switch (type) {
      case INT, BIG, NANOS -> "INTEGER";
      case SERIAL, SMALL_SERIAL -> "INTEGER PRIMARY KEY AUTOINCREMENT";
      case WORD, TEXT -> "TEXT";
      case NAME, PATH, BLOB -> "BLOB";
    };
  }

  @Override
  String listColumns() {
    return "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type='table'";
  }

  @Override
  String lastRowNumber() {
    return "SELECT last_insert_rowid()";
  }

  @Override
  String serverName() {
    return "SELECT ''";
  }

  @Override
  Sql begin() {
    return Sql.of("BEGIN IMMEDIATE");
  }

  @Override
  List<Sql> beginSnapshot() {
    return List.of(Sql.of("BEGIN"));
  }

  @Override
  boolean isEmbedded() {
    return true;
  }

  @Override
  String forUpdate() {
    return "";
  }

  /** Joining two blobs gives text, and JuiceFS stores it as such. */
  @Override
  String binary(String expression) {
    return "CAST(" + expression + " AS BLOB)";
  }
}
