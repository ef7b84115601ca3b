package dev.tosail.integration.fuzz;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * A JSON value that can be edited, with the key that it has in its object, or that its list has.
 */
final class JsonTree {
  private static final JsonFactory FACTORY =
      JsonFactory.builder().enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS).build();

  final String key;
  final List<JsonTree> children = new ArrayList<>();

  /** A string, a number, a boolean, or else the token for null or the start of a list or object. */
  Object value;

  JsonTree(String key, Object value) {
    this.key = key;
    this.value = value;
  }

  static JsonTree parse(byte[] text) throws IOException {
    try (JsonParser in = FACTORY.createParser(text)) {
      in.nextToken();
      return read("", in);
    }
  }

  private static JsonTree read(String key, JsonParser in) throws IOException {
    JsonToken token = in.currentToken();
    JsonTree tree =
        new JsonTree(
            key,
            switch (token) {
              case VALUE_STRING -> in.getText();
              case VALUE_NUMBER_INT -> in.getLongValue();
              case VALUE_NUMBER_FLOAT -> in.getDoubleValue();
              case VALUE_TRUE, VALUE_FALSE -> in.getBooleanValue();
              default -> token;
            });
    while (token.isStructStart() && !in.nextValue().isStructEnd()) {
      tree.children.add(read(token == JsonToken.START_OBJECT ? in.currentName() : key, in));
    }
    return tree;
  }

  byte[] print() throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (JsonGenerator out = FACTORY.createGenerator(bytes)) {
      write(out);
    }
    return bytes.toByteArray();
  }

  private void write(JsonGenerator out) throws IOException {
    if (value == JsonToken.START_OBJECT) {
      out.writeStartObject();
      for (JsonTree child : children) {
        out.writeFieldName(child.key);
        child.write(out);
      }
      out.writeEndObject();
    } else if (value == JsonToken.START_ARRAY) {
      out.writeStartArray();
      for (JsonTree child : children) {
        child.write(out);
      }
      out.writeEndArray();
    } else {
      out.writeObject(value == JsonToken.VALUE_NULL ? null : value);
    }
  }

  JsonTree get(String... path) {
    JsonTree tree = this;
    for (String field : path) {
      tree =
          tree.children.stream().filter(child -> child.key.equals(field)).findFirst().orElseThrow();
    }
    return tree;
  }

  /** This value, and all within it. */
  List<JsonTree> all() {
    List<JsonTree> all = new ArrayList<>(List.of(this));
    for (int i = 0; i < all.size(); i++) {
      all.addAll(all.get(i).children);
    }
    return all;
  }

  Stream<String> strings() {
    return all().stream()
        .map(tree -> tree.value)
        .filter(String.class::isInstance)
        .map(String.class::cast);
  }

  /** A copy that shares what lies deeper than some levels. */
  JsonTree copy(int levels) {
    JsonTree copy = new JsonTree(key, value);
    children.forEach(child -> copy.children.add(levels > 1 ? child.copy(levels - 1) : child));
    return copy;
  }

  /** Takes a copy of another's contents. */
  void become(JsonTree other) {
    JsonTree copy = other.copy(Integer.MAX_VALUE);
    value = copy.value;
    children.clear();
    children.addAll(copy.children);
  }
}
