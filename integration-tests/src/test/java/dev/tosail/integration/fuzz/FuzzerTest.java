package dev.tosail.integration.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Throwables;
import dev.tosail.spi.TosailException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

class FuzzerTest {
  private static final int INPUTS = 100;

  @TempDir Path folder;

  @ParameterizedTest
  @EnumSource
  void aReaderAcceptsOrExplains(Reader reader) throws IOException, InterruptedException {
    Fuzzer fuzzer = new Fuzzer(reader::mutated, folder);

    fuzzer.run(1, tried -> tried < INPUTS);

    assertThat(fuzzer.findings()).isEmpty();
    // With none accepted the seeds are broken, and with all the mutations.
    assertThat(fuzzer.shareAccepted()).isStrictlyBetween(0.0, 1.0);
  }

  static Stream<Throwable> faults() {
    return Stream.of(
        new IllegalArgumentException("a check"),
        new StackOverflowError(),
        new OutOfMemoryError(),
        new TosailException("a plugin", "it threw " + new ArithmeticException(), "Report it"),
        new TosailException("a file", "it cannot be read: null", "Write it again"));
  }

  @ParameterizedTest
  @MethodSource("faults")
  void anythingButAMessageOfOurOwnIsAFindingWhoseInputIsKept(Throwable fault)
      throws IOException, InterruptedException {
    Input.Reading failing =
        file -> {
          Throwables.throwIfUnchecked(fault);
        };
    Fuzzer fuzzer = new Fuzzer(random -> new Input("a.bin", new byte[] {7}, failing), folder);

    fuzzer.run(1, tried -> tried < 3);

    assertThat(fuzzer.findings()).singleElement().asString().contains(fault.toString());
    assertThat(folder.resolve("0-a.bin")).hasBinaryContent(new byte[] {7});
  }
}
