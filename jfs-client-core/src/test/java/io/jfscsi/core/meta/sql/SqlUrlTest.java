package io.jfscsi.core.meta.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.EngineOptions;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SqlUrlTest {
  private static final EngineOptions OPTIONS = EngineOptions.DEFAULTS.withEnvironment(Map.of());

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          postgres://u:pw@db/vol                         | pw    | postgres://db:5432/vol
          postgresql://u:p@s/s?@db:6432/vol/             | p@s/s? | postgres://db:6432/vol
          postgres://u:p%40s+@[::1]/vol?sslmode=REQUIRE  | p@s+  | postgres://[::1]:5432/vol
          postgres://u:100%@a,b:1/vol                    | 100%  | postgres://a:5432,b:1/vol
          postgres://db/vol?user=u&password=p@ss         | p@ss  | postgres://db:5432/vol
          postgres://u@/vol?host=/run/postgresql         | ''    | postgres:///vol?host=/run/postgresql
          mysql://u:pw@(db:3307)/vol                     | pw    | mysql://(db:3307)/vol
          mysql://u:pw@tcp(db)/vol?charset=utf8mb4       | pw    | mysql://(db:3306)/vol
          MariaDB://u:pw@db/vol                          | pw    | mysql://(db:3306)/vol
          mysql://u@unix(/run/mysqld.sock)/vol           | ''    | mysql://unix(/run/mysqld.sock)/vol
          """)
  void readsUrlsAsPeopleTypeThem(String text, String password, String address) throws FsException {
    var url = new SqlUrl(text, OPTIONS);
    assertThat(url.user()).isEqualTo("u");
    assertThat(url.password()).isEqualTo(password);
    assertThat(url.dialect().address()).isEqualTo(address);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          postgres://u:hunter2@127.0.0.1                        | no database
          postgres://u:hunter2@127.0.0.1:99999/vol              | no valid host
          postgres://u:hunter2/vol                              | no valid host
          postgres://u:hunter2@127.0.0.1/vol?sslmod=disable     | unknown option 'sslmod'
          postgres://u:hunter2@127.0.0.1/vol?search_path=a,b    | one schema
          mysql://u:hunter2@(127.0.0.1:3306/vol                 | no valid host
          postgres://u:hunter2@127.0.0.1/vol?port=many          | whole number
          mysql://u:hunter2@(127.0.0.1)/vol?table_prefix=a;b    | table_prefix
          sqlite3://                                            | names no file
          sqlite3:///                                           | is a directory
          """)
  void namesWhatIsWrong(String text, String cause) {
    assertThatThrownBy(() -> new SqlUrl(text, OPTIONS).dialect())
        .isInstanceOf(FsException.class)
        .hasMessageContaining(cause)
        .hasMessageNotContaining("hunter2");
  }
}
