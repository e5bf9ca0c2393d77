package io.jfscsi.core;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLDecoder;

/** Parts of URLs as people type them. */
public final class UrlText {
  private UrlText() {}

  /** Decodes % escapes. Text with a stray '%' was typed as it is meant. */
  public static String unescape(String text) {
    return text.matches("(?s).*%(?!\\p{XDigit}{2}).*")
        ? text
        : URLDecoder.decode(text.replace("+", "%2B"), UTF_8);
  }
}
