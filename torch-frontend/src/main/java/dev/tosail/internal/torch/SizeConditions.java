package dev.tosail.internal.torch;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;

/** Settles comparisons of dynamic sizes, for which an archive records no value. */
final class SizeConditions {
  private static final Map<String, BiPredicate<Long, Long>> TESTS =
      Map.of(
          "_operator.eq", Long::equals,
          "_operator.ne", (a, b) -> !a.equals(b),
          "_operator.lt", (a, b) -> a < b,
          "_operator.le", (a, b) -> a <= b,
          "_operator.gt", (a, b) -> a > b,
          "_operator.ge", (a, b) -> a >= b);

  private SizeConditions() {}

  /** The same graph, with a value for each comparison of two known sizes. */
  static Program.Body settle(Program.Body body) {
    Map<String, Argument> symbols = new HashMap<>(body.symbols());
    for (Program.Step step : body.steps()) {
      BiPredicate<Long, Long> test = TESTS.get(step.operator());
      List<Argument> sides = step.arguments().values().stream().map(body::pinned).toList();
      if (test != null
          && sides.size() == 2
          && step.results().size() == 1
          && sides.get(0) instanceof Argument.Whole left
          && sides.get(1) instanceof Argument.Whole right
          && step.results().get(0) instanceof Argument.Symbol result) {
        symbols.putIfAbsent(
            result.name(), new Argument.Flag(test.test(left.value(), right.value())));
      }
    }
    return new Program.Body(body.inputs(), body.outputs(), body.steps(), body.tensors(), symbols);
  }
}
