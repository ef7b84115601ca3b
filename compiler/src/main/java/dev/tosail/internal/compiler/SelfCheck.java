package dev.tosail.internal.compiler;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Suppliers;
import dev.tosail.internal.core.Interpreter;
import dev.tosail.internal.core.Stretch;
import dev.tosail.internal.core.Transformation;
import dev.tosail.internal.core.ValueCheck;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Node;
import dev.tosail.ir.Tensor;
import dev.tosail.spi.TosailException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * Runs one sample through the graph before and after each stretch of passes, down to the final
 * TOSA. Each layer must give what its float operator gives on the very same inputs. Errors
 * therefore do not add up, and the bound can be tight.
 */
final class SelfCheck {
  private static final ValueCheck.Tolerance TOLERANCE =
      new ValueCheck.Tolerance(ErrorBounds::steps, 1e-3);

  private final WholeGraph whole;
  private final Supplier<List<Tensor>> reference;

  SelfCheck(WholeGraph whole) {
    this.whole = whole;
    // A retry changes nothing that comes before the partitioner.
    this.reference =
        Suppliers.memoize(
            () -> {
              List<Tensor> sources = Interpreter.firstCall(whole.imported(), whole.sample());
              whole.history().forEach(transformation -> check(transformation, sources));
              return new Interpreter(whole.imported()).run(sources, (node, value) -> {});
            });
  }

  /** Checks every layer, and gives the program's outputs beside the float model's. */
  List<Compiled.Output> run(Lowered lowered, Transformation fallback) {
    List<Tensor> expected = reference.get();
    Graph program = lowered.assembly().graph();
    List<Tensor> sources = Examples.sources(program, whole.sample());
    Map<Node, Tensor> values = new HashMap<>();
    new Interpreter(program).run(sources, values::put);
    for (LoweredRegion region : lowered.regions()) {
      if (lowered.hasRun(region, values)) {
        check(region.lowering(), lowered.operands(region, values));
      }
    }
    check(fallback, sources);
    return IntStream.range(0, program.outputs().size())
        .mapToObj(
            i ->
                new Compiled.Output(
                    expected.get(i),
                    requireNonNull(values.get(program.outputs().get(i).node())).dequantize()))
        .toList();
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
                    "Report this to the authors of "
                        + stretch.culprit(
                            start -> !ValueCheck.compare(start, sources, TOLERANCE).isEmpty())
                        + ", with the files of --dump-after all");
              });
    }
  }
}
