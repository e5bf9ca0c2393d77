package io.jfscsi.core.store.s3;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import javax.xml.stream.XMLInputFactory;
import javax.xml.stream.XMLStreamConstants;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamReader;

/** An element of one of S3's answers. */
record S3Xml(String name, String text, List<S3Xml> children) {
  static final S3Xml NONE = new S3Xml("", "", List.of());
  private static final int MAX_DEPTH = 16;

  static S3Xml parse(byte[] document) throws IOException {
    XMLInputFactory factory = XMLInputFactory.newDefaultFactory();
    factory.setProperty(XMLInputFactory.SUPPORT_DTD, false);
    // A slow copy sends blanks before its answer, to keep the connection alive.
    int start = 0;
    while (start < document.length && Character.isWhitespace(document[start])) {
      start++;
    }
    try {
      XMLStreamReader reader =
          factory.createXMLStreamReader(
              new ByteArrayInputStream(document, start, document.length - start));
      reader.nextTag();
      return element(reader, 0);
    } catch (XMLStreamException e) {
      throw new IOException("the answer is not the S3 API's XML", e);
    }
  }

  private static S3Xml element(XMLStreamReader reader, int depth) throws XMLStreamException {
    if (depth > MAX_DEPTH) {
      throw new XMLStreamException("nested too deeply");
    }
    String name = reader.getLocalName();
    var text = new StringBuilder();
    List<S3Xml> children = new ArrayList<>();
    while (reader.next() != XMLStreamConstants.END_ELEMENT) {
      if (reader.isStartElement()) {
        children.add(element(reader, depth + 1));
      } else if (reader.isCharacters()) {
        text.append(reader.getText());
      }
    }
    return new S3Xml(name, text.toString(), children);
  }

  List<S3Xml> all(String child) {
    return children.stream().filter(element -> element.name.equals(child)).toList();
  }

  /** A child's text, or "" if there is no such child. */
  String text(String child) {
    return all(child).stream().findFirst().orElse(NONE).text;
  }

  /** An element around text. */
  static String leaf(String name, Object value) {
    return node(
        name,
        value
            .toString()
            .replace("&", "&amp;")
            .replace("<", "&lt;")
            .replace(">", "&gt;")
            .replace("\r", "&#13;"));
  }

  /** An element around other elements. */
  static String node(String name, String content) {
    return "<" + name + ">" + content + "</" + name + ">";
  }
}
