package dev.tosail.internal.tuning;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import dev.tosail.internal.core.Snippet;
import dev.tosail.spi.Target;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TuneForNpuTest {
  private static final String RESCALE =
      "tosa.rescale{to=%s, multipliers=[1073741824], shifts=[%d], input_zero_point=%d,"
          + " output_zero_point=0}";

  private static String tuned(String text, int steps) {
    Snippet result =
        Snippet.of(text + "\noutput %y")
            .after(
                new TuneForNpu(),
                new Target("test", "1.0", Set.of("int", "int16", "ethos-u")),
                steps);
    return String.join(" ", result.operators()).replace("tosa.", "");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          %m = transpose{order=[1, 0]}(%p) %y = tosa.clamp_codes{low=0, high=9}(%m)            | reverse clamp_codes transpose
          %m = reshape{shape=[48]}(%p) %y = tosa.table(%m, %t)                                 | reverse table reshape
          %m = reshape{shape=[48]}(%p) output %m %y = tosa.table(%m, %t)                       | reverse reshape rescale rescale maximum rescale table
          %m = reshape{shape=[48]}(%x) %y = tosa.table(%m, %t)                                 | reshape table
          %c = tosa.clamp_codes{low=0, high=90}(%p) %m = tosa.table(%c, %t) %y = tosa.table(%m, %t) | reverse table
          %c = tosa.clamp_codes{low=0, high=90}(%x) output %c %y = tosa.table(%c, %t)          | clamp_codes rescale rescale maximum rescale table
          %y = tosa.table(%x, %t)                                                              | rescale rescale maximum rescale table
          %y = tosa.table(%p, %t)                                                              | reverse table
          %u = reverse{axis=0}(%t) %m = tosa.table(%x, %u) output %m %y = tosa.table(%x, %t)   | table table
          """)
  void fusesActivations(String body, String operators) {
    String table =
        "%t = constant int8[256] "
            + IntStream.range(0, 256).map(i -> (byte) (i * 7)).boxed().toList();
    assertThat(tuned("input %x : int8[6, 8] %p = reverse{axis=0}(%x) " + table + body, 0))
        .isEqualTo(operators);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
        2, 3, 1, 4, 5 | transpose{order=[2, 3, 4, 0, 1]}                      | reshape transpose reshape
        2, 3, 1, 4, 5 | transpose{order=[4, 1, 3, 0, 2]}                      | reshape transpose reshape
        2, 3, 2, 4, 5 | transpose{order=[4, 3, 2, 1, 0]}                      | transpose
        2, 3, 4, 5    | transpose{order=[2, 3, 0, 1]}                         | transpose
        1, 5, 3, 2, 4 | slice{start=[0, 0, 1, 0, 0], shape=[1, 5, 1, 2, 4]}   | reshape slice reshape
        3, 5, 3, 2, 4 | slice{start=[1, 0, 1, 0, 2], shape=[2, 5, 2, 2, 2]}   | reshape slice reshape
        2, 2, 2, 2, 2 | slice{start=[0, 1, 1, 0, 1], shape=[2, 1, 1, 1, 1]}   | slice
        2, 16, 16     | tosa.integer_reduce{kind=max, axis=2}                 | transpose integer_reduce reshape
        2, 15, 16     | tosa.integer_reduce{kind=min, axis=2}                 | integer_reduce
        2, 16, 16     | tosa.integer_reduce{kind=max, axis=1}                 | integer_reduce
        """)
  void suitsTheAxesToTheNpu(String shape, String operator, String operators) {
    assertThat(tuned("input %x : int8[" + shape + "] %y = " + operator + "(%x)", 0))
        .isEqualTo(operators);
  }

  @ParameterizedTest
  @CsvSource({"5, 1, max_pool2d max_pool2d", "3, 1, max_pool2d", "5, 2, max_pool2d"})
  void separatesALargeMaxPool(int kernel, int stride, String operators) {
    String pool =
        """
      input %x : int8[1, 9, 11, 2]
      %y = tosa.max_pool2d{window={kernel=[K, K], stride=[S, S], dilation=[1, 1], pad_before=[1, 2], pad_after=[1, 0]}}(%x)
      """;
    assertThat(tuned(pool.replace("K", "" + kernel).replace("S", "" + stride), 0))
        .isEqualTo(operators);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
        1, 8, 15, 2 | 0, 1, 2, 3 | 4, 5 | 4, 5 | reshape transpose reshape conv2d rescale reshape
        3, 8, 15, 2 | 0, 1, 2, 3 | 4, 5 | 4, 5 | reshape transpose reshape conv2d rescale reshape
        1, 2, 8, 15 | 0, 2, 3, 1 | 4, 5 | 4, 5 | reshape transpose reshape conv2d rescale reshape
        1, 3, 24, 2 | 0, 1, 2, 3 | 2, 8 | 1, 4 | reshape conv2d rescale
        1, 3, 22, 2 | 0, 1, 2, 3 | 2, 6 | 1, 4 | conv2d rescale
        1, 6, 9, 2  | 0, 1, 2, 3 | 3, 3 | 3, 3 | conv2d rescale
        """)
  void leavesNoWideStride(
      String shape, String order, String kernel, String stride, String operators) {
    int size =
        Splitter.on(", ")
            .splitToStream(kernel)
            .mapToInt(Integer::parseInt)
            .reduce(4, (x, y) -> x * y);
    String convolution =
        """
      input %%x : int8[%s] %%t = transpose{order=[%s]}(%%x)
      %%w = constant int8[2, %s, 2] %s %%b = constant int32[2] [5, -9]
      %%s = tosa.conv2d{window={kernel=[%s], stride=[%s], dilation=[1, 1], pad_before=[0, 0], pad_after=[0, 0]}, input_zero_point=-7}(%%t, %%w, %%b)
      %%y = tosa.rescale{to=int16, multipliers=[1073741824, 1073741824], shifts=[33, 34], input_zero_point=0, output_zero_point=0}(%%s)
      """;
    List<Byte> weights = IntStream.range(0, size).mapToObj(i -> (byte) (i * 37)).toList();
    assertThat(tuned(convolution.formatted(shape, order, kernel, weights, kernel, stride), 0))
        .isEqualTo(operators);
  }

  @ParameterizedTest
  @CsvSource({
    "-7, 1, 1, conv2d",
    "0, 1, 1, pad conv2d",
    "-7, 3, 1, pad conv2d",
    "-7, 1, 4, pad conv2d"
  })
  void foldsPaddingWithTheZeroPoint(int value, int rows, int stride, String operators) {
    assertThat(
            tuned(
                """
                input %%x : int8[1, 6, 5, 2]
                %%v = constant int8[1] [%d]
                %%p = pad{before=[0, %d, 0, 0], after=[0, 0, 0, 0]}(%%x, %%v)
                %%w = constant int8[1, 3, 1, 2] [1, 2, 3, 4, 5, 6]
                %%b = constant int32[1] [0]
                %%y = tosa.conv2d{window={kernel=[3, 1], stride=[%d, 1], dilation=[1, 1], pad_before=[0, 0], pad_after=[0, 0]}, input_zero_point=-7}(%%p, %%w, %%b)
                """
                    .formatted(value, rows, stride),
                0))
        .isEqualTo(operators);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          1, 3, 5, 3   | 1 | 2 | depthwise_conv2d rescale
          1, 9, 10, 3  | 1 | 2 | depthwise_conv2d rescale depthwise_conv2d rescale
          1, 128, 2, 3 | 1 | 2 | depthwise_conv2d rescale depthwise_conv2d rescale
          1, 129, 2, 3 | 1 | 2 | rescale integer_reduce integer_reduce rescale
          2, 4, 5, 3   | 1 | 2 | reshape depthwise_conv2d rescale reshape
          1, 3, 4, 5   | 2 | 3 | reshape rescale integer_reduce rescale reshape
          1, 3, 4, 5   | 1 | 3 | rescale integer_reduce integer_reduce rescale
          """)
  void sumsNeighbouringAxesAtOnce(String shape, int first, int second, String operators) {
    String sums =
        "input %%x : int8[%s] %%w = %s(%%x) %%a = tosa.integer_reduce{kind=sum, axis=%d}(%%w) %%s ="
            + " tosa.integer_reduce{kind=sum, axis=%d}(%%a) %%y = %s(%%s)";
    assertThat(
            tuned(
                sums.formatted(
                    shape,
                    RESCALE.formatted("int32", 30, -7),
                    first,
                    second,
                    RESCALE.formatted("int8", 34, 0)),
                0))
        .isEqualTo(operators);
  }

  @ParameterizedTest
  @CsvSource({
    "int32, int8, %m = reshape{shape=[6]}(%x) %y = RESCALE(%m), rescale reshape",
    "int8, int32, %m = reshape{shape=[6]}(%x) %y = RESCALE(%m), reshape rescale",
    "int8, int32, %m = RESCALE(%x) %y = reshape{shape=[6]}(%m), reshape rescale",
    "int32, int8, %m = RESCALE(%x) %y = reshape{shape=[6]}(%m), rescale reshape"
  })
  void reshapesOnTheNarrowSide(String from, String to, String body, String operators) {
    assertThat(
            tuned(
                "input %x : "
                    + from
                    + "[2, 3] "
                    + body.replace("RESCALE", RESCALE.formatted(to, 30, 0)),
                0))
        .isEqualTo(operators);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          %x | 1, 6, 4 | reshape reverse rescale rescale add rescale reshape
          %z | 1, 6, 4 | reshape reverse reshape rescale rescale add rescale
          %x | 1, 1, 4 | reshape reverse slice reshape rescale rescale add rescale
          """)
  void joinsSkipPathsInTheShapeOfTheLayers(String skipped, String sliced, String operators) {
    String text =
        """
        input %x : int8[6, 4] input %z : int8[6, 4]
        %r = reshape{shape=[1, 6, 4]}(%x) %layer = reverse{axis=1}(%r)
        %s = slice{start=[0, 0, 0], shape=[SLICED]}(%layer) %back = reshape{shape=[FLAT]}(%s)
        %p = WIDEN(%back) %q = WIDEN(SKIPPED) %sum = tosa.add(%p, %q) %y = NARROW(%sum)
        """
            .replace("SLICED", sliced)
            .replace("FLAT", sliced.substring("1, ".length()))
            .replace("SKIPPED", skipped)
            .replace("WIDEN", RESCALE.formatted("int32", 30, -7))
            .replace("NARROW", RESCALE.formatted("int8", 31, 0));
    assertThat(tuned(text, 0)).isEqualTo(operators);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          1, 6, 4 | 2 | concat reshape
          1, 6, 4 | 0 | concat reshape
          1, 6, 4 | 1 | reshape reshape concat
          6, 1, 4 | 2 | reshape reshape concat
          """)
  void concatenatesBeforeReshaping(String second, int axis, String operators) {
    String text =
        """
        input %%x : int8[1, 6, 4] input %%z : int8[%s]
        %%p = reshape{shape=[2, 3, 4]}(%%x) %%q = reshape{shape=[2, 3, 4]}(%%z)
        %%y = concat{axis=%d}(%%p, %%q)
        """;
    assertThat(tuned(text.formatted(second, axis), 0)).isEqualTo(operators);
  }
}
