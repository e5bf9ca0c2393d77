package io.jfscsi.core.log;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import java.util.regex.Pattern;

/** The last guard against a secret in a message, for text that a library or a server wrote. */
public final class Redaction {
  private static final String MASK = "****";
  private static final int MOST_SECRETS = 256;

  /** Shorter secrets would mask ordinary words, and so give themselves away. */
  private static final int SHORTEST_SECRET = 8;

  // Greedy up to the last '@', because people leave that character unescaped in passwords.
  private static final Pattern URL_PASSWORD = Pattern.compile("(://[^\\s:/@]{0,256}:)\\S{1,4096}@");
  private static final Pattern NAMED_SECRET =
      Pattern.compile("(?i)((?:password|secret-key|session-token)=)[^\\s&,']+");
  private static final Deque<String> SECRETS = new ArrayDeque<>();

  private Redaction() {}

  /** Masks this text wherever it appears from now on. */
  public static void hide(String secret) {
    if (secret.length() >= SHORTEST_SECRET) {
      remember(secret);
    }
  }

  /** Masks the password of a URL from now on, whatever characters it has. */
  public static void hidePasswordOf(String url) {
    passwordOf(url).ifPresent(password -> remember(":" + password + "@"));
  }

  /** A URL's password, as it is written there. */
  public static Optional<String> passwordOf(String url) {
    int scheme = url.indexOf("://");
    int start = url.indexOf(':', scheme < 0 ? 0 : scheme + 3);
    int end = url.lastIndexOf('@');
    return start >= 0 && end > start + 1
        ? Optional.of(url.substring(start + 1, end))
        : Optional.empty();
  }

  private static synchronized void remember(String secret) {
    SECRETS.remove(secret);
    SECRETS.addFirst(secret);
    if (SECRETS.size() > MOST_SECRETS) {
      SECRETS.removeLast();
    }
  }

  /** The text on one line, without secrets and without control characters. */
  public static synchronized String clean(String text) {
    String masked = text;
    for (String secret : SECRETS) {
      boolean inUrl = secret.startsWith(":") && secret.endsWith("@");
      masked = masked.replace(secret, inUrl ? ":" + MASK + "@" : MASK);
    }
    masked = URL_PASSWORD.matcher(masked).replaceAll("$1" + MASK + "@");
    masked = NAMED_SECRET.matcher(masked).replaceAll("$1" + MASK);
    return masked.strip().replaceAll("[\\p{Cc}\\u2028\\u2029]+", " ");
  }
}
