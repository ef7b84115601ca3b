package dev.tosail.internal.compiler.samples;

import static dev.tosail.internal.compiler.samples.Reading.describe;
import static dev.tosail.internal.compiler.samples.Reading.port;
import static dev.tosail.internal.compiler.samples.Reading.read;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.primitives.Floats;
import dev.tosail.ir.DType;
import dev.tosail.ir.Graph;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.stream.IntStream;
import javax.sound.sampled.AudioFileFormat;
import javax.sound.sampled.AudioFormat;
import javax.sound.sampled.AudioInputStream;
import javax.sound.sampled.AudioSystem;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SoundTest {
  private static final Graph.Port PAIR = port("x", DType.FLOAT32, 1, 1, 2);

  @TempDir Path folder;

  private Path wav(String name, AudioFormat format, String hex) throws IOException {
    byte[] bytes = HexFormat.of().parseHex(hex.replace(" ", ""));
    AudioSystem.write(
        new AudioInputStream(
            new ByteArrayInputStream(bytes), format, bytes.length / format.getFrameSize()),
        AudioFileFormat.Type.WAVE,
        folder.resolve(name).toFile());
    return folder.resolve(name);
  }

  private static AudioFormat format(String encoding, int rate, int bits, int channels) {
    return new AudioFormat(
        new AudioFormat.Encoding(encoding), rate, bits, channels, channels * bits / 8, rate, false);
  }

  /** Its values count up from 1, in 128ths. */
  private Path counted(int channels, int values) throws IOException {
    StringBuilder hex = new StringBuilder();
    IntStream.rangeClosed(1, values).forEach(value -> hex.append("00%02x".formatted(value)));
    return wav("a.wav", format("PCM_SIGNED", 16000, 16, channels), hex.toString());
  }

  private static float[] in128ths(float... values) {
    return Floats.toArray(Floats.asList(values).stream().map(value -> value / 128).toList());
  }

  @ParameterizedTest
  @CsvSource({
    "PCM_UNSIGNED, 8, c0 00, 0.5, -1",
    "PCM_SIGNED, 16, 0040 0080, 0.5, -1",
    "PCM_SIGNED, 24, 010040 000080, 0.50000012, -1",
    "PCM_SIGNED, 32, 00000040 00000080, 0.5, -1",
    "PCM_FLOAT, 32, 0000003f 000080bf, 0.5, -1",
    "PCM_FLOAT, 64, 000000000000e03f 000000000000f0bf, 0.5, -1",
    "ULAW, 8, ff 00, 0, -0.98034668"
  })
  void fullScaleIsOne(String encoding, int bits, String hex, float first, float second)
      throws IOException {
    assertThat(read(wav("a.WAV", format(encoding, 8000, bits, 1), hex), PAIR))
        .containsExactly(first, second);
  }

  @Test
  void anInputOfIntegersTakes16Bits() throws IOException {
    assertThat(read(counted(1, 2), port("x", DType.INT16, 2))).containsExactly(256, 512);
  }

  @Test
  void theEndOfALongFileIsLeftOutAndAShortOneIsPadded() throws IOException {
    Path file = counted(1, 5);
    assertThat(read(file, PAIR)).isEqualTo(in128ths(1, 2, 3, 4));
    assertThat(describe(file, PAIR)).endsWith("(16000 Hz), without the ends that fill no sample");
    Graph.Port six = port("x", DType.FLOAT32, 1, 6);
    assertThat(read(file, six)).isEqualTo(in128ths(1, 2, 3, 4, 5, 0));
    assertThat(describe(file, six)).endsWith("(16000 Hz, padded with silence)");
  }

  @Test
  void channelsGoWhereTheModelHasThemOrAreAveraged() throws IOException {
    Path stereo = counted(2, 6);
    assertThat(read(stereo, port("x", DType.FLOAT32, 1, 2, 3)))
        .isEqualTo(in128ths(1, 3, 5, 2, 4, 6));
    assertThat(read(stereo, port("x", DType.FLOAT32, 1, 3, 2)))
        .isEqualTo(in128ths(1, 2, 3, 4, 5, 6));
    assertThat(read(stereo, port("x", DType.FLOAT32, 1, 3))).isEqualTo(in128ths(1.5f, 3.5f, 5.5f));
  }

  @Test
  void aSpectrogramIsNoWaveform() throws IOException {
    Path file = counted(1, 12);
    assertThatThrownBy(() -> read(file, port("x", DType.FLOAT32, 1, 1, 4, 3)))
        .hasMessageContaining("no waveform");
    assertThatThrownBy(() -> read(file, port("x", DType.FLOAT32, 1, 4, 3)))
        .hasMessageContaining("no waveform");
    assertThatThrownBy(() -> read(file, PAIR, port("state", DType.FLOAT32, 1)))
        .hasMessageContaining("takes x, state");
  }

  @Test
  void allFilesHaveOneRate() throws IOException {
    counted(1, 2);
    wav("b.wav", format("PCM_SIGNED", 16000, 16, 1), "00000000");
    Files.createFile(folder.resolve("plot.png"));
    assertThat(read(folder, PAIR)).hasSize(4);
    wav("b.wav", format("PCM_SIGNED", 44100, 16, 1), "00000000");
    assertThatThrownBy(() -> read(folder, PAIR))
        .hasMessageContainingAll("b.wav: it has 44100 Hz", "16000 Hz");
  }

  @Test
  void aFileThatCameThroughAPipeIsReadToItsEnd() throws IOException {
    Path file = counted(1, 2);
    byte[] bytes = Files.readAllBytes(file);
    Arrays.fill(bytes, 40, 44, (byte) -1);
    assertThat(read(Files.write(file, bytes), PAIR)).isEqualTo(in128ths(1, 2));
  }

  @Test
  void aBrokenFileIsNamed() throws IOException {
    Path file = counted(1, 8);
    byte[] whole = Files.readAllBytes(file);
    Files.write(file, Arrays.copyOf(whole, whole.length - 3));
    assertThatThrownBy(() -> describe(file, PAIR)).hasMessageContainingAll("a.wav", "cut short");
    Files.write(file, new byte[100]);
    assertThatThrownBy(() -> describe(file, PAIR)).hasMessageContainingAll("a.wav", "no WAV file");
    Path mp3 = Files.move(file, folder.resolve("a.mp3"));
    assertThatThrownBy(() -> describe(mp3, PAIR))
        .hasMessageContainingAll("cannot decode a.mp3", "to WAV");
  }
}
