package dev.tosail.internal.compiler.report;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** A JSON object that keeps its order. What is empty or not finite becomes {@code null}. */
public final class JsonObject {
  private static final JsonFactory JSON = new JsonFactory();

  private final Map<String, Object> fields = new LinkedHashMap<>();

  /**
   * Adds a string, number, boolean, enum constant or object, or a list, map or optional of such.
   */
  public JsonObject put(String name, Object value) {
    fields.put(name, value);
    return this;
  }

  /** A copy in which one field has another value. */
  public JsonObject with(String name, Object value) {
    JsonObject copy = new JsonObject();
    copy.fields.putAll(fields);
    return copy.put(name, value);
  }

  /** The indented text, which ends with a line break. */
  public String text() {
    StringWriter text = new StringWriter();
    try (JsonGenerator json = JSON.createGenerator(text).useDefaultPrettyPrinter()) {
      write(this, json);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return text + "\n";
  }

  private static void write(Object value, JsonGenerator json) throws IOException {
    if (value instanceof JsonObject object) {
      write(object.fields, json);
    } else if (value instanceof Map<?, ?> map) {
      json.writeStartObject();
      for (Map.Entry<?, ?> field : map.entrySet()) {
        json.writeFieldName(field.getKey().toString());
        write(field.getValue(), json);
      }
      json.writeEndObject();
    } else if (value instanceof List<?> list) {
      json.writeStartArray();
      for (Object element : list) {
        write(element, json);
      }
      json.writeEndArray();
    } else if (value instanceof Optional<?> optional && optional.isPresent()) {
      write(optional.get(), json);
    } else if (value instanceof Optional
        || (value instanceof Double real && !Double.isFinite(real))) {
      json.writeNull();
    } else if (value instanceof Enum<?> constant) {
      json.writeString(constant.name().toLowerCase(Locale.ROOT).replace('_', '-'));
    } else {
      // Without a codec, this takes strings, numbers and booleans, and refuses all else.
      json.writeObject(value);
    }
  }
}
