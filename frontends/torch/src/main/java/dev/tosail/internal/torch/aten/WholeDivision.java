package dev.tosail.internal.torch.aten;

import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ops.Binary;
import dev.tosail.ops.Compare;
import dev.tosail.ops.Composite;
import dev.tosail.ops.Unary;
import dev.tosail.spi.Target;
import java.util.List;

/** What a division of two floats of one rank into a whole quotient and a rest gives. */
public enum WholeDivision implements Composite {
  FLOOR_DIVIDE,
  /** The rest, with the divisor's sign. */
  REMAINDER,
  /** The rest, with the dividend's sign. */
  FMOD;

  @Override
  public Node expandFor(Target target, List<Node> in, Builder b) {
    if (target.has("float")) {
      return expand(in, b);
    }
    Term x = new Term(b, in.get(0)).widened();
    Term y = new Term(b, in.get(1)).widened();
    Term quotient = quotient(x, y);
    return (this == FLOOR_DIVIDE ? quotient : x.minus(quotient.times(y)))
        .as(in.get(0).type().dtype())
        .node();
  }

  /** An infinite divisor leaves the whole dividend, and an infinite dividend leaves NaN. */
  @Override
  public Node expand(List<Node> in, Builder b) {
    Term x = new Term(b, in.get(0)).widened();
    Term y = new Term(b, in.get(1)).widened();
    Term quotient = quotient(x, y);
    if (this != FMOD) {
      Term negative = x.number(0).then(Compare.GREATER, x.times(y.then(Unary.SIGN)));
      quotient = negative.select(quotient.then(Binary.MINIMUM, -1), quotient);
    }
    Term result =
        this == FLOOR_DIVIDE
            ? y.then(Compare.EQUAL, 0).select(quotient, quotient.plus(x.minus(x)))
            : quotient.then(Compare.EQUAL, 0).select(x, x.minus(quotient.times(y)));
    return result.as(in.get(0).type().dtype()).node();
  }

  private Term quotient(Term x, Term y) {
    return x.then(Binary.DIVIDE, y).then(this == FMOD ? Unary.TRUNC : Unary.FLOOR);
  }
}
