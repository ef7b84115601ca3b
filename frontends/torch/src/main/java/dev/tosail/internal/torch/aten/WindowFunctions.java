package dev.tosail.internal.torch.aten;

import dev.tosail.ir.Node;
import dev.tosail.spi.Call;
import java.util.function.DoubleUnaryOperator;

/** The windows of signal processing, each a function of the position from -1 to 1. */
final class WindowFunctions {
  private WindowFunctions() {}

  static void addTo(Catalog aten) {
    aten.add("hann_window", call -> window(call, x -> 0.5 + 0.5 * cosine(x)));
    aten.add(
        "hamming_window",
        call -> {
          double alpha = call.number("alpha").orElse(0.54);
          double beta = call.number("beta").orElse(0.46);
          return window(call, x -> alpha + beta * cosine(x));
        });
    aten.add(
        "blackman_window",
        call -> window(call, x -> 0.42 + 0.5 * cosine(x) + 0.08 * cosine(2 * x)));
    aten.add("bartlett_window", call -> window(call, x -> 1 - Math.abs(x)));
    aten.add(
        "kaiser_window",
        call -> {
          double beta = call.number("beta").orElse(12);
          return window(call, x -> bessel(beta * Math.sqrt(1 - x * x)) / bessel(beta));
        });
  }

  private static Node window(Call call, DoubleUnaryOperator shape) {
    call.ignore("window_length", "dtype", "layout", "device", "pin_memory");
    int length = Calls.resultShape(call).size();
    int period = call.flag("periodic").orElse(true) ? length : length - 1;
    return Term.floats(
            call.builder(),
            Calls.resultShape(call),
            i -> length == 1 ? 1 : shape.applyAsDouble(2.0 * i / period - 1))
        .node();
  }

  private static double cosine(double halfTurns) {
    return StrictMath.cos(Math.PI * halfTurns);
  }

  /** The modified Bessel function of order 0, by its power series. */
  private static double bessel(double x) {
    double sum = 0;
    double term = 1;
    for (int k = 1; sum + term > sum; k++) {
      sum += term;
      term *= x * x / (4.0 * k * k);
    }
    return sum;
  }
}
