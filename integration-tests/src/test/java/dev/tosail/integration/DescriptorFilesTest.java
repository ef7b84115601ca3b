package dev.tosail.integration;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.tosail.compiler.CompileOptions;
import dev.tosail.compiler.Tosail;
import dev.tosail.spi.TosailException;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** A descriptor as people save and paste it means the same, or the message names the cause. */
class DescriptorFilesTest {
  private static final Tosail TOSAIL = Tosail.create();
  private static final String PLAIN =
      """
      # Zoë’s pipeline
      version: 1
      extends: default
      insert:
        - id: fit-integers
          after: fuse-affine
          when: [ethos-u, "!u55"]
          optional: true
      """;

  @TempDir Path folder;

  static Stream<Arguments> harmless() {
    return Stream.of(
        arguments("UTF-8", "\ufeff" + PLAIN),
        arguments("UTF-16LE", "\ufeff" + PLAIN.replace("\n", "\r\n")),
        arguments("UTF-16BE", "\ufeff" + PLAIN),
        arguments("UTF-8", PLAIN.replace("\n", "\r")),
        arguments("UTF-8", PLAIN.replace(": ", ":\t").replace("\n", "\t\n")),
        arguments("UTF-8", PLAIN.replace("true", "True").replace("ethos-u", "Ethos-U")),
        arguments("UTF-8", PLAIN.replace("\"!u55\"", "\"!“u85”\"")));
  }

  @ParameterizedTest(name = "{index}")
  @MethodSource("harmless")
  void meansTheSame(String encoding, String text) throws IOException {
    assertThat(describe(encoding, text))
        .contains("fuse-affine\n  fit-integers\n")
        .isEqualTo(describe("UTF-8", PLAIN));
  }

  static Stream<Arguments> harmful() {
    return Stream.of(
        arguments("windows-1252", PLAIN, "not text in UTF-8 or UTF-16"),
        arguments("UTF-16LE", "version: 1", "U+0000"),
        arguments("UTF-8", PLAIN.replace("\n  ", "\n\t"), "(TAB) for indentation"),
        arguments(
            "UTF-8", PLAIN.replace("\"!u55\"", "“!u55”"), ":7: '“!u55”' has the character U+201C"),
        arguments("UTF-8", PLAIN.replace("version: ", "version:\u00a0"), "NO-BREAK SPACE"),
        arguments("UTF-8", PLAIN.replace("fit-integers", "fit–integers"), "EN DASH"),
        arguments("UTF-8", PLAIN.replace("extends", "Extends"), "Perhaps you meant extends"),
        arguments(
            "UTF-8",
            PLAIN.replace("fit-integers", "Fit-Integers"),
            "Perhaps you meant fit-integers"),
        arguments("UTF-8", PLAIN.replace(", \"!u55\"", " u85"), "'ethos-u u85' is not one feature"),
        arguments("UTF-8", PLAIN.replace("default", "\"\\0\""), "this is no path"),
        arguments("UTF-8", PLAIN.replace("default", "\"\\UFFFFFFFF\""), "this is not YAML"));
  }

  @ParameterizedTest(name = "{2}")
  @MethodSource("harmful")
  void namesTheCause(String encoding, String text, String cause) {
    assertThatThrownBy(() -> describe(encoding, text))
        .isInstanceOf(TosailException.class)
        .hasMessageContainingAll("mine.yaml", cause);
  }

  private String describe(String encoding, String text) throws IOException {
    Path file = Files.writeString(folder.resolve("mine.yaml"), text, Charset.forName(encoding));
    return TOSAIL.describePipeline(CompileOptions.forTarget("ethos-u85-256").withPipeline(file));
  }
}
