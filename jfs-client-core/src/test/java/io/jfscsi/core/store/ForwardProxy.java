package io.jfscsi.core.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ServerSocketFactory;

/** An HTTP proxy that wants a login, and leads every request to one loopback port. */
final class ForwardProxy implements AutoCloseable {
  private final ServerSocket listener;
  private final List<String> requests = new CopyOnWriteArrayList<>();
  private final int targetPort;
  private final String authorization;

  ForwardProxy(int targetPort, String login, ServerSocketFactory sockets) throws IOException {
    this.targetPort = targetPort;
    authorization =
        "Proxy-Authorization: Basic "
            + Base64.getEncoder().encodeToString(login.getBytes(UTF_8))
            + "\r\n";
    listener = sockets.createServerSocket(0, 50, InetAddress.getLoopbackAddress());
    inBackground(() -> {
      while (true) {
        Socket client = listener.accept();
        inBackground(() -> serve(client));
      }
    });
  }

  String address() {
    return "127.0.0.1:" + listener.getLocalPort();
  }

  /** The method and target of each request that had the login. */
  List<String> requests() {
    return requests;
  }

  private void serve(Socket client) throws IOException {
    try (client;
        var server = new Socket(InetAddress.getLoopbackAddress(), targetPort)) {
      InputStream in = client.getInputStream();
      OutputStream back = client.getOutputStream();
      OutputStream onward = server.getOutputStream();
      inBackground(() -> server.getInputStream().transferTo(back));
      while (true) {
        String head = readHead(in);
        if (!head.contains(authorization)) {
          back.write("HTTP/1.1 407 Who\r\nContent-Length: 0\r\n\r\n".getBytes(UTF_8));
          return;
        }
        requests.add(head.substring(0, head.indexOf(" HTTP/")));
        if (head.startsWith("CONNECT ")) {
          back.write("HTTP/1.1 200 Established\r\n\r\n".getBytes(UTF_8));
          in.transferTo(onward);
          return;
        }
        onward.write(
            head.replace(authorization, "").replaceFirst("http://[^/]+", "").getBytes(UTF_8));
        Matcher length = Pattern.compile("Content-Length: (\\d+)").matcher(head);
        onward.write(in.readNBytes(length.find() ? Integer.parseInt(length.group(1)) : 0));
      }
    }
  }

  private static String readHead(InputStream in) throws IOException {
    var head = new StringBuilder();
    while (head.indexOf("\r\n\r\n") < 0) {
      head.append((char) new DataInputStream(in).readUnsignedByte());
    }
    return head.toString();
  }

  private interface Traffic {
    void run() throws IOException;
  }

  private static void inBackground(Traffic traffic) {
    Thread.ofPlatform()
        .daemon()
        .start(() -> {
          try {
            traffic.run();
          } catch (IOException closed) {
            // Either side may hang up.
          }
        });
  }

  @Override
  public void close() throws IOException {
    listener.close();
  }
}
