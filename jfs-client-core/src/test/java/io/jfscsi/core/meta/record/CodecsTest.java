package io.jfscsi.core.meta.record;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Arrays;
import java.util.EnumSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class CodecsTest {
  private static final HexFormat HEX = HexFormat.of();
  private static final int CASES = 500;

  private final Random random = new Random(1);

  private static String hex(String spaced) {
    return spaced.replace(" ", "");
  }

  private int sometimes(int value) {
    return random.nextBoolean() ? value : 0;
  }

  private Time time() {
    return new Time(random.nextLong(), random.nextInt(1_000_000_000));
  }

  private Attr attr() {
    return new Attr(
        random.nextInt(256),
        FileType.ofCode(random.nextInt(1, 8)),
        random.nextInt(010000),
        random.nextInt(),
        random.nextInt(),
        time(),
        time(),
        time(),
        random.nextInt(),
        random.nextLong(),
        random.nextInt(),
        random.nextLong(),
        sometimes(random.nextInt()),
        sometimes(random.nextInt()),
        sometimes(random.nextInt(4)));
  }

  private <T> List<T> some(Supplier<T> item) {
    return Stream.generate(item).limit(random.nextInt(5)).toList();
  }

  private static <T> void survives(
      Supplier<T> values, Function<T, byte[]> encode, Function<byte[], T> decode) {
    for (int i = 0; i < CASES; i++) {
      T value = values.get();
      assertThat(decode.apply(encode.apply(value))).isEqualTo(value);
    }
  }

  @Test
  void everyRecordSurvivesItsCodec() {
    Supplier<Acl.Named> named = () -> new Acl.Named(random.nextInt(), random.nextInt(8));
    survives(this::attr, Codecs::encode, Codecs::attr);
    survives(() -> new Entry(attr().type(), random.nextLong()), Codecs::encode, Codecs::entry);
    survives(
        () -> new Limits(random.nextLong(), random.nextLong()), Codecs::encode, Codecs::limits);
    survives(
        () ->
            some(() ->
                new Slice(
                    random.nextInt(1 << 25),
                    random.nextLong(),
                    random.nextInt(1 << 26),
                    random.nextInt(1 << 25),
                    random.nextInt(1 << 25))),
        Codecs::encodeSlices,
        Codecs::slices);
    survives(
        () -> some(() -> new StoredSlice(random.nextLong(), random.nextInt())),
        Codecs::encodeStoredSlices,
        Codecs::storedSlices);
    survives(
        () ->
            some(() ->
                new RangeLock(
                    random.nextBoolean() ? LockMode.READ : LockMode.WRITE,
                    random.nextInt(),
                    random.nextLong(),
                    random.nextLong())),
        Codecs::encodeRangeLocks,
        Codecs::rangeLocks);
    survives(
        () ->
            new Acl(
                random.nextInt(8),
                random.nextInt(8),
                random.nextBoolean() ? Acl.NO_MASK : 5,
                random.nextInt(8),
                some(named),
                some(named)),
        Codecs::encode,
        Codecs::acl);
  }

  @Test
  void aFieldsBytesAreThatFieldAndNoOther() {
    for (int i = 0; i < CASES; i++) {
      Attr target = attr();
      Attr source = attr();
      for (AttrField field : EnumSet.complementOf(EnumSet.of(AttrField.TAIL, AttrField.MODE))) {
        byte[] patched = Codecs.encode(target);
        System.arraycopy(
            Codecs.encode(source), field.offset(), patched, field.offset(), field.sizeBytes());
        assertThat(Codecs.attr(patched)).isEqualTo(AttrField.copy(Set.of(field), source, target));
      }
    }
  }

  @Test
  void anAttrHasTheLayoutOfJuiceFs() {
    var attr =
        new Attr(
            32,
            FileType.DIRECTORY,
            01755,
            3,
            -2,
            new Time(-1, 5),
            new Time(6, 7),
            new Time(8, 9),
            10,
            4096,
            11,
            12,
            0,
            0,
            0);
    String head =
        hex(
            "20 23ed 00000003 fffffffe ffffffffffffffff00000005 000000000000000600000007 000000000000000800000009"
                + " 0000000a 0000000000001000 0000000b 000000000000000c");
    assertThat(HEX.formatHex(Codecs.encode(attr))).isEqualTo(head + "00");
    assertThat(HEX.formatHex(Codecs.encode(attr.edit().tier(2).build()))).isEqualTo(head + "0200");
    assertThat(HEX.formatHex(Codecs.encode(attr.edit().defaultAcl(4).build())))
        .isEqualTo(head + hex("00000000 00000004 00"));
    assertThat(HEX.formatHex(Codecs.encode(attr.edit().accessAcl(4).tier(2).build())))
        .isEqualTo(head + hex("00000004 00000000 02 00"));
    assertThat(Codecs.attr(HEX.parseHex(head))).isEqualTo(attr);
  }

  @Test
  void theOtherRecordsHaveTheLayoutOfJuiceFs() {
    assertThat(HEX.formatHex(Codecs.encode(new Entry(FileType.SYMLINK, 2))))
        .isEqualTo(hex("03 0000000000000002"));
    assertThat(HEX.formatHex(Codecs.encodeSlices(List.of(new Slice(1, 2, 9, 4, 5)))))
        .isEqualTo(hex("00000001 0000000000000002 00000009 00000004 00000005"));
    assertThat(HEX.formatHex(Codecs.encodeStoredSlices(List.of(new StoredSlice(1, 2)))))
        .isEqualTo(hex("0000000000000001 00000002"));
    assertThat(HEX.formatHex(Codecs.encode(new Limits(1, -1))))
        .isEqualTo(hex("0000000000000001 ffffffffffffffff"));
    assertThat(
            HEX.formatHex(Codecs.encodeRangeLocks(List.of(new RangeLock(LockMode.WRITE, 2, 3, 4)))))
        .isEqualTo(hex("00000001 00000002 0000000000000003 0000000000000004"));
    assertThat(
            HEX.formatHex(
                Codecs.encode(new Acl(7, 5, 6, 1, List.of(new Acl.Named(9, 4)), List.of()))))
        .isEqualTo(hex("0007 0005 0006 0001 00000001 000000090004 00000000"));
  }

  @Test
  void aCutRecordIsRefused() {
    assertThatThrownBy(() -> Codecs.attr(Arrays.copyOf(Codecs.encode(attr()), 40)))
        .isInstanceOf(java.nio.BufferUnderflowException.class);
    assertThatThrownBy(() -> Codecs.slices(new byte[25]))
        .isInstanceOf(java.nio.BufferUnderflowException.class);
    assertThatThrownBy(() -> Codecs.entry(new byte[9]))
        .isInstanceOf(IllegalArgumentException.class);
  }
}
