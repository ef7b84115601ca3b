package dev.tosail.internal.compiler.calibration;

import com.google.common.collect.Streams;
import com.google.common.primitives.Doubles;
import com.google.common.primitives.Floats;
import com.google.common.primitives.Ints;
import com.google.common.primitives.Longs;
import dev.tosail.internal.core.Interpreter;
import dev.tosail.internal.core.Samples;
import dev.tosail.internal.core.Session;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Node;
import dev.tosail.ir.Origin;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Binary;
import dev.tosail.ops.InputExtremes;
import dev.tosail.ops.Movement;
import dev.tosail.spi.Diagnostic;
import dev.tosail.spi.TosailException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Makes up other values for an input that had one value in all its elements and samples, such as a
 * mask that never masked. The data tells nothing of its range, or of the ranges behind it. A
 * made-up sample counts only if the float model makes sense of it.
 */
final class UnvariedInputs {
  private static final int MOST_SAMPLES = 32;
  private static final int FEWEST_SAMPLES = 4;

  private static final float FILLER = -1e9f;
  private static final float SMALL_FILLER = -1e3f;

  /** A made-up value, and the outputs that it leads to, may be this many times the real ones. */
  private static final float REACH = 4;

  private final Graph graph;
  private final Interpreter interpreter;
  private final Random random = new Random(0);

  private UnvariedInputs(Graph graph) {
    this.graph = graph;
    this.interpreter = new Interpreter(graph);
  }

  /** The real samples, with made-up ones among the first. Those of a stream replace real ones. */
  static Samples addTo(Samples real, Graph graph, Consumer<Diagnostic> reports) {
    int[] inputs =
        IntStream.range(0, graph.inputs().size()).filter(i -> isUnvaried(real, i)).toArray();
    if (real.count() < 2 || inputs.length == 0) {
      return real;
    }
    UnvariedInputs maker = new UnvariedInputs(graph);
    int first =
        Math.min(
            real.count(),
            Ints.constrainToRange(CalibrationData.affordable(graph), FEWEST_SAMPLES, MOST_SAMPLES));
    List<List<Tensor>> mixed = new ArrayList<>();
    Set<Integer> varied = new TreeSet<>();
    for (int i = 0; i < first; i++) {
      List<Tensor> sample = real.get(i);
      List<Tensor> madeUp = sample;
      for (int input : inputs) {
        Optional<List<Tensor>> changed = maker.vary(madeUp, input, i, (i + 1.0) / (first + 1));
        if (changed.isPresent() && !changed.get().get(input).sameAs(sample.get(input))) {
          madeUp = changed.get();
          varied.add(input);
        }
      }
      if (!Session.carriesState(graph) && !madeUp.equals(sample)) {
        mixed.add(sample);
      }
      mixed.add(madeUp);
    }
    for (int input : inputs) {
      reports.accept(
          telling(graph.inputs().get(input), real.get(0).get(input), varied.contains(input)));
    }
    return Samples.of(mixed).followedBy(real.at(IntStream.range(first, real.count()).toArray()));
  }

  /** Other integers than 0 and 1 are sizes or ids, which are exact in any case. */
  private static boolean isUnvaried(Samples samples, int input) {
    Tensor first = samples.get(0).get(input);
    float[] values = first.borrowFloats();
    return values.length > 0
        && (first.type().dtype().isFloat() || values[0] == 0 || values[0] == 1)
        && IntStream.range(0, values.length).allMatch(i -> values[i] == values[0])
        && IntStream.range(1, samples.count())
            .allMatch(i -> samples.get(i).get(input).sameAs(first));
  }

  private static Diagnostic telling(Graph.Port input, Tensor value, boolean isVaried) {
    return new Diagnostic(
        isVaried ? Diagnostic.Severity.NOTE : Diagnostic.Severity.WARNING,
        Origin.named(input.name()),
        "this input is "
            + value.borrowFloats()[0]
            + " throughout the calibration data, "
            + (isVaried
                ? "so some samples are given made-up values for it"
                : "so other values may overrun the ranges"),
        "If it varies in use, calibrate with its real values");
  }

  /**
   * @param turn the kinds of value that an input may take come in turns
   * @param share how many of the elements of a mask change
   */
  private Optional<List<Tensor>> vary(List<Tensor> sample, int input, int turn, double share) {
    Tensor given = sample.get(input);
    float value = given.borrowFloats()[0];
    int size = given.shape().size();
    // The first element stays, since a mask that hides everything often gives NaN.
    List<Boolean> chosen =
        IntStream.range(0, size)
            .mapToObj(i -> (i > 0 || size == 1) && random.nextDouble() < share)
            .toList();
    Function<Float, List<Tensor>> masked =
        other -> with(sample, input, i -> chosen.get(i) ? other : value);
    if (!given.type().dtype().isFloat() || (value == 1 && size > 1)) {
      return ifSensible(masked.apply(1 - value), sample);
    }
    if (value != 0) {
      return ifSensible(
          with(sample, input, i -> value * Math.pow(REACH, random.nextDouble(-1, 1))), sample);
    }
    if (!isOnlyAdded(graph.inputs().get(input).node())) {
      return isMultipliedByFiller(masked)
          ? ifSensible(masked.apply(1f), sample)
          : ifSensible(with(sample, input, i -> random.nextGaussian()), sample);
    }
    return turn % 2 == 0 && areAlike(masked.apply(FILLER), masked.apply(SMALL_FILLER))
        ? ifSensible(masked.apply(FILLER), sample)
        : ifSensible(with(sample, input, i -> random.nextGaussian()), sample);
  }

  /** Whether a 1 already does all that a larger value could, as in {@code x - 1e9 * padding}. */
  private boolean isMultipliedByFiller(Function<Float, List<Tensor>> masked) {
    return areAlike(masked.apply(1f), masked.apply(2f));
  }

  private boolean isOnlyAdded(Node node) {
    return graph.readers(node).stream()
        .allMatch(
            reader ->
                reader.op() == Binary.ADD
                    || (reader.op() instanceof Movement && isOnlyAdded(reader)));
  }

  private static List<Tensor> with(List<Tensor> sample, int input, IntToDoubleFunction element) {
    TensorType type = sample.get(input).type();
    double[] values = IntStream.range(0, type.shape().size()).mapToDouble(element).toArray();
    List<Tensor> changed = new ArrayList<>(sample);
    changed.set(
        input,
        type.dtype().isFloat()
            ? Tensor.ofFloats(type, Floats.toArray(Doubles.asList(values)))
            : Tensor.ofLongs(type, Longs.toArray(Doubles.asList(values))));
    return changed;
  }

  /** Whether the size of a filler makes no difference, except where it shows in an output. */
  private boolean areAlike(List<Tensor> sample, List<Tensor> other) {
    return agree(
        sample, other, (x, y, peak) -> isFiller(x) || Math.abs(x - y) <= 1e-6 * Math.abs(y));
  }

  private Optional<List<Tensor>> ifSensible(List<Tensor> madeUp, List<Tensor> real) {
    return agree(
            madeUp,
            real,
            (x, y, peak) -> isFiller(x) || x == y || Math.abs(x) <= REACH * Math.max(peak, 1))
        ? Optional.of(madeUp)
        : Optional.empty();
  }

  private static boolean isFiller(float value) {
    return value <= InputExtremes.HIGHEST_FILL && value >= 1.01 * FILLER;
  }

  /** Compares the values of an output for two samples, given the largest for the second. */
  private interface Agreement {
    boolean holds(float first, float second, float peak);
  }

  private boolean agree(List<Tensor> sample, List<Tensor> other, Agreement agreement) {
    try {
      return Streams.zip(
              floatOutputs(sample),
              floatOutputs(other),
              (x, y) -> {
                float peak = y.length == 0 ? 0 : Math.max(-Floats.min(y), Floats.max(y));
                return IntStream.range(0, x.length)
                    .allMatch(i -> agreement.holds(x[i], y[i], peak));
              })
          .allMatch(holds -> holds);
    } catch (TosailException e) {
      // A made-up value has become an index beyond its table, or has kept a loop from ending.
      return false;
    }
  }

  private Stream<float[]> floatOutputs(List<Tensor> sample) {
    return new Session(graph, interpreter)
        .call(sample, (node, value) -> {}).stream()
            .filter(output -> output.type().dtype().isFloat())
            .map(Tensor::borrowFloats);
  }
}
