package io.jfscsi.e2e.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import io.jfscsi.core.testing.MinioServer;
import io.jfscsi.e2e.fixture.Client;
import io.jfscsi.e2e.fixture.Command;
import io.jfscsi.e2e.fixture.MetaEngine;
import io.jfscsi.e2e.fixture.Rig;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** A volume with no keys of its own, on MinIO. A local server plays the issuers of credentials. */
class CredentialChainTest {
  private static final String EXPIRY = "2100-01-01T00:00:00Z";

  @AutoClose final Rig rig = new Rig();
  private final Path home = rig.folder();
  private final List<String> asked = new CopyOnWriteArrayList<>();

  /** The client gets no other variables and resolves no name, so it finds only what is set up. */
  private Command format(String... variables) throws IOException {
    Path noHosts = Files.createFile(home.resolve("hosts"));
    return Command.of("env", "-i", "PATH=/usr/bin:/bin", "HOME=" + home, List.of(variables))
        .with("AWS_EC2_METADATA_DISABLED=true", "JFS_JAVA_OPTS=-Djdk.net.hosts.file=" + noHosts)
        .with(Client.JFS.program(), "format", "--storage=s3")
        .with("--bucket=" + MinioServer.shared().newBucketUrl())
        .with(MetaEngine.REDIS.newDatabase(rig), "demo");
  }

  private String issuer(String answer) throws IOException {
    byte[] body =
        answer.formatted(MinioServer.ACCESS_KEY, MinioServer.SECRET_KEY, EXPIRY).getBytes(UTF_8);
    HttpServer server =
        HttpServer.create(
            new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
            0,
            "/",
            exchange -> {
              try (exchange) {
                asked.add(
                    exchange.getRequestHeaders().getFirst("Authorization")
                        + new String(exchange.getRequestBody().readAllBytes(), UTF_8));
                exchange.sendResponseHeaders(200, body.length);
                exchange.getResponseBody().write(body);
              }
            });
    server.start();
    rig.closing(() -> server.stop(0));
    return "http://127.0.0.1:" + server.getAddress().getPort();
  }

  private Path token() throws IOException {
    return Files.writeString(home.resolve("token"), "the-pods-token");
  }

  @Test
  void takesKeysFromAProfile() throws IOException {
    Files.writeString(
        Files.createDirectory(home.resolve(".aws")).resolve("credentials"),
        "[lab]\naws_access_key_id = %s\naws_secret_access_key = %s\n"
            .formatted(MinioServer.ACCESS_KEY, MinioServer.SECRET_KEY));

    assertThat(format("AWS_PROFILE=lab").output()).doesNotContain(MinioServer.SECRET_KEY);
  }

  @Test
  void tradesAWebIdentityForKeys() throws IOException {
    String sts =
        issuer(
            """
            <AssumeRoleWithWebIdentityResponse><AssumeRoleWithWebIdentityResult><Credentials>
            <AccessKeyId>%s</AccessKeyId><SecretAccessKey>%s</SecretAccessKey>
            <SessionToken></SessionToken><Expiration>%s</Expiration>
            </Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>
            """);

    format(
            "AWS_ENDPOINT_URL_STS=" + sts,
            "AWS_REGION=us-east-1",
            "AWS_ROLE_ARN=arn:aws:iam::123456789012:role/volume",
            "AWS_WEB_IDENTITY_TOKEN_FILE=" + token())
        .output();

    assertThat(asked).anyMatch(request -> request.contains("WebIdentityToken=the-pods-token"));
  }

  @Test
  void asksAContainersAgentForKeys() throws IOException {
    String agent =
        issuer("{\"AccessKeyId\": \"%s\", \"SecretAccessKey\": \"%s\", \"Expiration\": \"%s\"}");

    format(
            "AWS_CONTAINER_CREDENTIALS_FULL_URI=" + agent,
            "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE=" + token())
        .output();

    assertThat(asked).contains("the-pods-token");
  }

  @Test
  void saysWhenThereAreNone() throws IOException {
    Command.Result result = format().run();

    assertThat(result.exitCode()).isNotZero();
    assertThat(result.err().lines()).singleElement().asString().contains("no access key");
  }
}
