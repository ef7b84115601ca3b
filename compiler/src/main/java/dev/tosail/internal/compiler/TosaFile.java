package dev.tosail.internal.compiler;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import dev.tosail.internal.tosa.TosaWriter;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Origin;
import dev.tosail.spi.Target;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** A serialized region, with the origins of its operators if the user asks for them. */
public final class TosaFile {
  private static final JsonFactory JSON = new JsonFactory();

  private final byte[] bytes;
  private final Optional<String> origins;

  /** Where the origins go. */
  public enum Origins {
    OFF,
    JSON,
    EMBEDDED
  }

  private TosaFile(byte[] bytes, Optional<String> origins) {
    this.bytes = bytes;
    this.origins = origins;
  }

  static TosaFile of(Graph region, Target target, Origins mode) {
    if (mode == Origins.OFF) {
      return new TosaFile(TosaWriter.write(region, target), Optional.empty());
    }
    List<String> entries = new ArrayList<>();
    byte[] bytes =
        TosaWriter.write(
            region,
            target,
            (operator, output, origin) -> {
              String entry = entry(entries.size(), operator, output, origin);
              entries.add(entry);
              return mode == Origins.EMBEDDED ? Optional.of(entry) : Optional.empty();
            });
    return new TosaFile(
        bytes,
        mode == Origins.JSON
            ? Optional.of(entries.stream().collect(joining(",\n  ", "[\n  ", "\n]\n")))
            : Optional.empty());
  }

  private static String entry(int index, String operator, String output, Origin origin) {
    StringWriter text = new StringWriter();
    try (JsonGenerator json = JSON.createGenerator(text)) {
      json.writeStartObject();
      json.writeNumberField("index", index);
      json.writeStringField("tosa", operator);
      json.writeStringField("output", output);
      json.writeStringField("layer", origin.layer());
      json.writeStringField("layer_type", origin.layerType());
      json.writeStringField("operator", origin.operator());
      json.writeStringField("name", origin.name());
      json.writeStringField("source", origin.source());
      json.writeEndObject();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return text.toString();
  }

  /** The file's contents, which nobody may change. */
  public byte[] bytes() {
    return bytes;
  }

  /** The JSON that goes beside the file. */
  public Optional<String> origins() {
    return origins;
  }
}
