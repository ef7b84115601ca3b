package dev.tosail.internal.compiler.samples;

import static dev.tosail.internal.compiler.samples.Reading.port;
import static dev.tosail.internal.compiler.samples.Reading.read;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.tosail.ir.DType;
import dev.tosail.ir.Graph;
import dev.tosail.spi.TosailException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The fixtures come from make_fixtures.py. */
class PhotoFileTest {
  private static final Path FORMATS = Path.of("src/test/resources/formats");
  private static final Graph.Port PIXELS = port("x", DType.UINT8, 1, 16, 16, 3);

  @TempDir Path folder;

  static Stream<String> photos() {
    return Stream.of(
        "cmyk.jpg",
        "profile.jpg",
        "progressive.jpg",
        "cmyk.tif",
        "packed.TIFF",
        "lossless.webp",
        "lossy.webp",
        "two-levels.png",
        "palette.gif");
  }

  @ParameterizedTest
  @MethodSource("photos")
  void hasPillowsColours(String name) {
    assertThat(read(FORMATS.resolve(name), PIXELS))
        .containsExactly(read(FORMATS.resolve(name + ".npy"), PIXELS), within(1f));
  }

  @ParameterizedTest
  @MethodSource("photos")
  void oneThatIsCutShortIsNamed(String name) throws IOException {
    byte[] whole = Files.readAllBytes(FORMATS.resolve(name));
    Files.write(folder.resolve(name), Arrays.copyOf(whole, whole.length - 30));
    assertThatThrownBy(() -> read(folder, PIXELS))
        .isInstanceOf(TosailException.class)
        .hasMessageContainingAll(name, "cut short");
  }

  @Test
  void aFewWithoutADecoderAreNamedAndManyAreAnError() throws IOException {
    Files.copy(FORMATS.resolve("lossy.webp"), folder.resolve("a.webp"));
    Files.writeString(folder.resolve("labels.csv"), "a.webp,3");
    try (SampleFiles samples = SampleFiles.open(folder, List.of(PIXELS))) {
      assertThat(samples.skipped()).isEmpty();
    }
    Files.createFile(folder.resolve("b.HEIC"));
    try (SampleFiles samples = SampleFiles.open(folder, List.of(PIXELS))) {
      assertThat(samples.skipped().orElseThrow().reason()).contains("b.HEIC");
      assertThatThrownBy(samples::requireNoneSkipped).hasMessageContaining("b.HEIC");
    }
    Files.createFile(folder.resolve("c.avif"));
    assertThatThrownBy(() -> read(folder, PIXELS))
        .hasMessageContainingAll("b.HEIC, c.avif", "to JPEG or PNG");
  }
}
