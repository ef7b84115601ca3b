package dev.tosail.compiler;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Suppliers;
import dev.tosail.internal.core.Interpreter;
import dev.tosail.internal.core.Stretch;
import dev.tosail.internal.core.Transformation;
import dev.tosail.internal.core.ValueCheck;
import dev.tosail.internal.partition.Partition;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Node;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Softmax;
import dev.tosail.spi.TosailException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * Runs one sample through the graph before and after each stretch of passes, down to the final
 * TOSA. Each layer must give what its float operator gives on the very same inputs. Errors
 * therefore do not add up, and the bound can be tight.
 */
final class SelfCheck {
  private static final ValueCheck.Tolerance TOLERANCE =
      new ValueCheck.Tolerance(SelfCheck::stepsAllowed, 1e-3);

  private final Graph imported;
  private final List<Tensor> sample;
  private final Supplier<List<Tensor>> reference;

  SelfCheck(Graph imported, Transformation quantization, List<Tensor> sample) {
    this.imported = imported;
    this.sample = sample;
    // A retry changes nothing that comes before the partitioner.
    this.reference =
        Suppliers.memoize(
            () -> {
              List<Tensor> sources = Interpreter.firstCall(imported, sample);
              check(quantization, sources);
              return new Interpreter(imported).run(sources, (node, value) -> {});
            });
  }

  /** Inputs for a model that comes with none. Integers are 0, which is an index into any table. */
  static List<Tensor> seededSample(Graph graph) {
    Random random = new Random(0);
    return graph.inputs().stream()
        .map(port -> port.node().type())
        .map(
            type -> {
              float[] values = new float[type.shape().size()];
              for (int i = 0; i < values.length && type.dtype().isFloat(); i++) {
                values[i] = (float) random.nextGaussian();
              }
              return Tensor.ofFloats(type, values);
            })
        .toList();
  }

  /** One step is the other side of a tie. A softmax also rounds each of its terms to 15 bits. */
  private static double stepsAllowed(Node node) {
    return node.op() instanceof Softmax softmax ? 2 + node.shape().dim(softmax.axis()) / 256.0 : 1;
  }

  /** Checks every layer, and compares the program's outputs with the float model's. */
  List<OutputAccuracy> run(
      Partition.Assembly assembly, List<RegionCompiler.Job> jobs, Transformation fallback) {
    List<Tensor> expected = reference.get();
    Graph program = assembly.graph();
    List<Tensor> sources =
        Interpreter.firstCall(
            program,
            IntStream.range(0, sample.size())
                .mapToObj(i -> heldAs(program.inputs().get(i).node().type(), sample.get(i)))
                .toList());
    Map<Node, Tensor> values = new HashMap<>();
    new Interpreter(program).run(sources, values::put);
    for (RegionCompiler.Job job : jobs) {
      // An operand that the finished region does not read may be gone from the program.
      check(
          job.lowering(),
          job.cutout().operands().stream()
              .map(
                  operand ->
                      values.getOrDefault(
                          assembly.replacements().get(operand), Tensor.filled(operand.type(), 0)))
              .toList());
    }
    check(fallback, sources);
    return IntStream.range(0, imported.outputs().size())
        .mapToObj(
            i ->
                OutputAccuracy.measure(
                    imported.outputs().get(i).name(),
                    expected.get(i),
                    requireNonNull(values.get(program.outputs().get(i).node())).dequantize()))
        .toList();
  }

  private static Tensor heldAs(TensorType type, Tensor value) {
    return type.isQuantized() ? value.quantize(type) : value;
  }

  private static void check(Transformation transformation, List<Tensor> sources) {
    for (Stretch stretch : transformation.stretches()) {
      ValueCheck.compare(stretch, sources, TOLERANCE).stream()
          .findFirst()
          .ifPresent(
              wrong -> {
                throw new TosailException(
                    wrong.node().origin(),
                    String.format(
                        Locale.ROOT,
                        "the compiled layer fails the self-check: element %d is %.6g and should be"
                            + " %.6g, an error of %.3g %s where %.3g is allowed",
                        wrong.index(),
                        wrong.actual(),
                        wrong.expected(),
                        wrong.error(),
                        wrong.unit(),
                        wrong.allowed()),
                    "A pass is at fault: take away any plugins of your own, or report it with the"
                        + " files of --dump-after all");
              });
    }
  }
}
