package dev.tosail.internal.torch.aten;

import static com.google.common.base.Preconditions.checkArgument;

import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ops.Binary;
import dev.tosail.spi.Call;

/** Products and running extremes, in as many rounds as the axis's length has bits. */
final class Folds {
  private Folds() {}

  static void addTo(Catalog aten) {
    aten.add("prod", Folds::product);
    aten.add("cumprod", call -> running(call, Binary.MULTIPLY));
    aten.add("cummax", call -> running(call, Binary.MAXIMUM));
    aten.add("cummin", call -> running(call, Binary.MINIMUM));
    aten.limit("`cummax` and `cummin` whose indices are used");
  }

  private static Node product(Call call) {
    call.ignore("keepdim", "dtype");
    Term given = Term.of(call, "self");
    boolean whole = call.integer("dim").isEmpty() || given.shape().rank() == 0;
    Term x = whole ? given.reshape(given.shape().size()) : given;
    int axis = Calls.dim(call, x.shape().rank());
    checkArgument(x.shape().dim(axis) > 0, "axis %s is empty", axis);
    for (int length = x.shape().dim(axis); length > 1; length = x.shape().dim(axis)) {
      int half = length / 2;
      Term pairs = x.slice(axis, 0, half).times(x.slice(axis, half, half));
      x = length % 2 == 0 ? pairs : pairs.join(axis, x.slice(axis, length - 1, 1));
    }
    return Calls.shaped(call, x.node());
  }

  /** Each round doubles the number of elements in every result. */
  private static Node running(Call call, Binary op) {
    call.ignore("dtype");
    Builder b = call.builder();
    Term x = new Term(b, Lookups.atLeastVector(b, Calls.promoted(call, "self")));
    int axis = Calls.dim(call, x.shape().rank());
    int length = x.shape().dim(axis);
    for (int done = 1; done < length; done *= 2) {
      Term rest = x.slice(axis, done, length - done).then(op, x.slice(axis, 0, length - done));
      x = x.slice(axis, 0, done).join(axis, rest);
    }
    return Calls.shaped(call, x.node());
  }
}
