package dev.tosail.internal.torch.aten;

import dev.tosail.ir.Node;
import dev.tosail.ops.Clamp;
import dev.tosail.ops.Reduce;
import dev.tosail.ops.Unary;
import dev.tosail.spi.Call;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** The losses that a deployed model computes too, such as an autoencoder's anomaly score. */
final class Losses {
  /** PyTorch's codes for the argument {@code reduction}. */
  private static final long NONE = 0;

  private static final long MEAN = 1;

  private Losses() {}

  static void addTo(Catalog aten) {
    aten.add("mse_loss", call -> loss(call, error -> error.times(error)));
    aten.add("l1_loss", call -> loss(call, error -> error.then(Unary.ABS)));
    aten.add(
        "huber_loss", call -> loss(call, error -> huber(error, call.number("delta").orElse(1))));
    aten.add(
        "smooth_l1_loss",
        call -> {
          double beta = call.number("beta").orElse(1);
          return loss(
              call,
              error -> beta == 0 ? error.then(Unary.ABS) : huber(error, beta).times(1 / beta));
        });
  }

  private static Term huber(Term error, double bend) {
    Term capped = error.then(new Clamp(-bend, bend));
    return capped.times(error.minus(capped.times(0.5)));
  }

  private static Node loss(Call call, UnaryOperator<Term> ofError) {
    Term each = ofError.apply(Term.of(call, "self").minus(Term.of(call, "target")));
    long reduction = call.integer("reduction").orElse(MEAN);
    int[] axes = IntStream.range(0, each.shape().rank()).toArray();
    return reduction == NONE || axes.length == 0
        ? each.node()
        : Calls.shaped(
            call, each.reduce(reduction == MEAN ? Reduce.Kind.MEAN : Reduce.Kind.SUM, axes).node());
  }
}
