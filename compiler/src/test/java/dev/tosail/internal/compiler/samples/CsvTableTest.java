package dev.tosail.internal.compiler.samples;

import static dev.tosail.internal.compiler.samples.Reading.describe;
import static dev.tosail.internal.compiler.samples.Reading.labels;
import static dev.tosail.internal.compiler.samples.Reading.port;
import static dev.tosail.internal.compiler.samples.Reading.read;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Origin;
import dev.tosail.ir.Quantization;
import dev.tosail.ir.TensorType;
import dev.tosail.spi.TosailException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class CsvTableTest {
  private static final Graph.Port ROW = port("x", DType.FLOAT32, 1, 2);
  private static final String SEVEN_ROWS = "a,b\n1,2\n3,4\n5,6\n7,8\n9,10\n11,12\n13,14\n";

  @TempDir Path folder;

  private Path csv(String text) throws IOException {
    return Files.writeString(folder.resolve("data.csv"), text);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "0.5,-1\n2,3.25",
        "\uFEFF0.5,-1\r\n2,3.25\r\n",
        "a;b\r0,5;-1\r;\r2;3,25;\r",
        "a\tb\n5e-1\t\u22121\n \n+2\t3.25\n",
        "\"a\", \"b\"\n\"0,5\", \"-1\"\n\"2\", \"3,25\"\n",
        "# a b\n 0.5  -1\n 2     3.25\n",
        "sep=;\nMy run, day 2\nRate;100\n\nTime (s);a;b\ns;g;m/s\n0;0.5;-1\n1;2;3.25\n",
        "TIMESTAMP_MS,a,b,Label,note\n10,0.5,-1,3,walking\n20,2,3.25,,\"fast, uphill\"\n",
        "31.01.2024 10:00,0.5,-1\n31.01.2024 10:01,2,3.25\n",
        "0,1\n0.5,-1\n2,3.25\n",
        ",0,1\n0,0.5,-1\n1,2,3.25\n",
        "x,y\n0.5,-1\nx,y\n2,3.25\n",
        "a,b,y\n0.5,-1,0.1\n2,3.25,0.2\n",
        "acc_z (g),gyro_x\n0.5,-1\n2,3.25\n",
        "label,1x1,1x2\n7,0.5,-1\n3,2,3.25\n",
        "pm25,pm10\n0.5,-1\n2,3.25\n",
        "x_0,other,x_1\n0.5,9,-1\n2,9,3.25\n",
        "a,b,quality\n0.5,-1,average\n2,3.25,average\n"
      })
  void eachWayToSaveGivesTheSameSamples(String text) throws IOException {
    assertThat(read(csv(text), ROW)).containsExactly(0.5f, -1, 2, 3.25f);
  }

  @Test
  void windowsMaySaveInOtherEncodings() throws IOException {
    String text = "°C,b\n1,2\n";
    assertThat(read(Files.writeString(folder.resolve("a.txt"), text, UTF_16), ROW))
        .containsExactly(1, 2);
    assertThat(read(Files.writeString(folder.resolve("a.CSV"), text, ISO_8859_1), ROW))
        .containsExactly(1, 2);
  }

  static Stream<Arguments> faults() {
    return Stream.of(
        Arguments.of("", "no rows of numbers"),
        Arguments.of("a,b\n", "no rows of numbers"),
        Arguments.of("a,b\n,2\n3,4\n5,6", "data.csv:2: a is empty"),
        Arguments.of("a,b\nNaN,n/a\n3,4", "data.csv:2: a is 'NaN'"),
        Arguments.of("a,b\n1,2\n\n3,ca. 4\n5,6", "data.csv:4: b is 'ca. 4'"),
        Arguments.of("a,b\n1,2\n3", "data.csv:3: b is empty"),
        Arguments.of("a;b\n1,234;2\n3;4", "decimals or thousands"),
        Arguments.of("a;b\n1.234;2\n3;4", "decimals or thousands"),
        Arguments.of("acc_z,acc_x\n1,2", "acc_x is out of order"),
        Arguments.of("x[10],x[9]\n1,2", "x[9] is out of order"),
        Arguments.of("a;b\n1.234;2,5\n3;4", "b is '2,5', but in line 2 a is '1.234'"),
        Arguments.of("a;b\n1.234,5;2\n1.003,5;4", "a is '1.234,5'"),
        Arguments.of("a,b\n1,5,2,5\n3,5,4,5", "it has 4 cells, and the table 2 columns"),
        Arguments.of("id,a,b\nu,1,2\nv,3,4\nTotal,4,6", "data.csv:4: this line sums up"),
        Arguments.of("0,1\n7,8\n", "ambiguous whether this line numbers the columns"),
        Arguments.of("125,250,500\n0.5,0.1,0.2\n", "ambiguous whether this line names"),
        Arguments.of("a,b,c\n1,2,3\n", "3 columns of values (a, b, c)"),
        Arguments.of("time,a\n1,2\n2,3\n", "1 column of values (a) besides time"),
        Arguments.of("a,b\n1,2\n\"3,4\n", "cannot be read as CSV"));
  }

  @ParameterizedTest
  @MethodSource("faults")
  void explainsWhatItCannotRead(String text, String message) throws IOException {
    Path file = csv(text);
    assertThatThrownBy(() -> read(file, ROW))
        .isInstanceOf(TosailException.class)
        .hasMessageContaining(message);
  }

  @Test
  void oneCommaThatCannotMarkThousandsSettlesAll() throws IOException {
    assertThat(read(csv("a;b\n1,250;0,500"), ROW)).containsExactly(1.25f, 0.5f);
    assertThat(read(csv("a,b\n1.250,2.500"), ROW)).containsExactly(1.25f, 2.5f);
  }

  @Test
  void rowsAreCutIntoWindowsWithTheChannelsWhereTheModelHasThem() throws IOException {
    Path file = csv(SEVEN_ROWS);
    Graph.Port first = port("x", DType.FLOAT32, 1, 2, 3);
    assertThat(read(file, first)).containsExactly(1, 3, 5, 2, 4, 6, 7, 9, 11, 8, 10, 12);
    assertThat(describe(file, first))
        .endsWith("(3 rows a sample, a, b), without the last rows, which fill no sample");
    assertThat(read(file, port("x", DType.FLOAT32, 1, 4, 2)))
        .containsExactly(1, 2, 3, 4, 5, 6, 7, 8);
    assertThatThrownBy(() -> read(file, port("x", DType.FLOAT32, 1, 2, 2)))
        .hasMessageContaining("which axis");
    assertThatThrownBy(() -> read(file, port("x", DType.FLOAT32, 1, 2, 8)))
        .hasMessageContaining("7 rows of values");
    assertThat(read(csv("time,v\n0,1\n1,2\n2,3"), port("x", DType.FLOAT32, 1, 1, 3)))
        .containsExactly(1, 2, 3);
  }

  @Test
  void severalInputsGoByNameAndIntegersStayExact() throws IOException {
    Path file = csv("B,a[0],a[1]\n16777217,1,2\n");
    Graph.Port a = port("a", DType.FLOAT32, 1, 2);
    try (SampleFiles samples = SampleFiles.open(file, List.of(a, port("b", DType.INT32, 1)))) {
      assertThat(samples.get(0).get(0).floats()).containsExactly(1, 2);
      assertThat(samples.get(0).get(1).longs()).containsExactly(16777217);
    }
    assertThatThrownBy(() -> read(file, a, ROW)).hasMessageContaining("no column for the input x");
  }

  @Test
  void wholeNumbersAreValuesAndNoCodes() throws IOException {
    TensorType codes =
        TensorType.of(DType.FLOAT32, 2).quantized(DType.INT8, Quantization.of(0.5, 0));
    Graph.Port input = new Graph.Port("x", new Builder(Origin.UNKNOWN).input("x", codes));
    try (SampleFiles samples = SampleFiles.open(csv("1,2"), List.of(input))) {
      assertThat(samples.get(0).get(0).longs()).containsExactly(2, 4);
    }
  }

  @Test
  void allFilesHaveTheSameColumns() throws IOException {
    csv("a,b,label\n1,2,7");
    Files.writeString(folder.resolve("more.tsv"), "A\tB\tlabel\n3\t4\t8");
    assertThat(read(folder, ROW)).containsExactly(1, 2, 3, 4);
    assertThat(labels(folder, ROW)).containsExactly(7L, 8L);
    Files.writeString(folder.resolve("more.tsv"), "b\ta\n4\t3");
    assertThatThrownBy(() -> read(folder, ROW))
        .hasMessageContainingAll("the columns b, a", "same order");
  }
}
