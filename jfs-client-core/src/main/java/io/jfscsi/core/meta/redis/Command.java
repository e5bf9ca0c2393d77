package io.jfscsi.core.meta.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.jfscsi.core.Bytes;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import redis.clients.jedis.util.RedisOutputStream;

/** A Redis command. Arguments are {@link Bytes}, byte arrays, or anything whose text is meant. */
record Command(String name, List<?> arguments) {
  static Command of(String name, Object... arguments) {
    return new Command(name, Arrays.asList(arguments));
  }

  static byte[] bytes(Object argument) {
    // No pattern switch: it costs a call for each argument until it is optimised.
    if (argument instanceof byte[] array) {
      return array;
    }
    return argument instanceof Bytes bytes ? bytes.array() : argument.toString().getBytes(UTF_8);
  }

  void writeTo(RedisOutputStream out) throws IOException {
    out.write((byte) '*');
    out.writeIntCrLf(1 + arguments.size());
    write(out, name);
    for (Object argument : arguments) {
      write(out, argument);
    }
  }

  private static void write(RedisOutputStream out, Object argument) throws IOException {
    byte[] bytes = bytes(argument);
    out.write((byte) '$');
    out.writeIntCrLf(bytes.length);
    out.write(bytes);
    out.writeCrLf();
  }
}
