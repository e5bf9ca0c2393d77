package io.jfscsi.core.meta;

import static org.assertj.core.api.Assertions.assertThat;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.record.Acl;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import org.junit.jupiter.api.Test;

class AclXattrTest {
  private static final Acl RULE =
      new Acl(6, 4, 7, 0, List.of(new Acl.Named(1000, 7)), List.of(new Acl.Named(-2, 1)));
  private static final String LINUX =
      "02000000"
          + "01000600ffffffff"
          + "02000700e8030000"
          + "04000400ffffffff"
          + "08000100feffffff"
          + "10000700ffffffff"
          + "20000000ffffffff";

  @Test
  void anAclHasTheFormOfLinux() throws FsException {
    assertThat(HexFormat.of().formatHex(AclXattr.encode(RULE).array())).isEqualTo(LINUX);
    assertThat(AclXattr.decode(Bytes.wrap(HexFormat.of().parseHex(LINUX)))).isEqualTo(RULE);
  }

  @Test
  void aDamagedValueIsRefusedOrIsARuleThatSurvivesTheCodec() {
    var random = new Random(4);
    for (int round = 0; round < 2000; round++) {
      byte[] bytes = HexFormat.of().parseHex(LINUX);
      bytes[random.nextInt(bytes.length)] = (byte) random.nextInt(64);
      try {
        Acl rule =
            AclXattr.decode(Bytes.wrap(Arrays.copyOf(bytes, bytes.length - random.nextInt(3) * 4)));
        assertThat(AclXattr.decode(AclXattr.encode(Objects.requireNonNull(rule)))).isEqualTo(rule);
      } catch (FsException refusal) {
        assertThat(refusal.errno()).isEqualTo(Errno.EINVAL);
      }
    }
  }
}
