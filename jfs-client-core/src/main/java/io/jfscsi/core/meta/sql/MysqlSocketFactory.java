package io.jfscsi.core.meta.sql;

import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import org.mariadb.jdbc.Configuration;
import org.mariadb.jdbc.util.ConfigurableSocketFactory;
import org.newsclub.net.unix.AFUNIXSocket;
import org.newsclub.net.unix.AFUNIXSocketAddress;

/**
 * Leads the MariaDB driver to a Unix socket, whatever host it asks for. The driver makes it by
 * name.
 */
public final class MysqlSocketFactory extends ConfigurableSocketFactory {
  static final String PATH = "jfsSocketPath";
  private String path = "";

  @Override
  public void setConfiguration(Configuration configuration, String host) {
    path = configuration.nonMappedOptions().getProperty(PATH, "");
  }

  @Override
  public Socket createSocket() throws IOException {
    return AFUNIXSocket.newInstance().forceConnectAddress(AFUNIXSocketAddress.of(new File(path)));
  }

  @Override
  public Socket createSocket(String host, int port) throws IOException {
    return AFUNIXSocket.connectTo(AFUNIXSocketAddress.of(new File(path)));
  }

  @Override
  public Socket createSocket(String host, int port, InetAddress local, int localPort)
      throws IOException {
    return createSocket(host, port);
  }

  @Override
  public Socket createSocket(InetAddress host, int port) throws IOException {
    return createSocket("", port);
  }

  @Override
  public Socket createSocket(InetAddress host, int port, InetAddress local, int localPort)
      throws IOException {
    return createSocket("", port);
  }
}
