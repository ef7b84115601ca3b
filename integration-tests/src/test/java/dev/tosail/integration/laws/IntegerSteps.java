package dev.tosail.integration.laws;

import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ops.Binary;
import dev.tosail.ops.Bitwise;
import dev.tosail.ops.Cast;
import dev.tosail.ops.Compare;
import dev.tosail.ops.Elementwise;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Select;
import dev.tosail.ops.Unary;
import dev.tosail.testkit.laws.Draft;
import java.util.List;

/** Steps on plain integers, which the stock generators leave out. */
final class IntegerSteps {
  private static final List<DType> KINDS =
      List.of(DType.UINT8, DType.INT8, DType.INT16, DType.INT32, DType.INT64);
  private static final List<Elementwise> OPERATORS =
      List.of(Binary.ADD, Binary.SUBTRACT, Binary.MULTIPLY, Binary.MAXIMUM, Bitwise.XOR);

  private IntegerSteps() {}

  /** Arithmetic on a mask, which may wrap around, and a choice by the result. */
  static Node arithmetic(Draft d) {
    Builder b = d.builder();
    DType kind = d.oneOf(KINDS);
    Node x = d.operand();
    Node bits = d.add(new Cast(kind), d.add(Compare.GREATER, x, d.like(x)));
    Node scaled =
        Formulas.binary(b, Binary.MULTIPLY, bits, d.oneIn(2) ? 3 : (double) (kind.max() / 4 * 3));
    Node result = d.add(d.oneOf(OPERATORS), scaled, Formulas.binary(b, Binary.ADD, scaled, 5));
    return d.add(
        new Select(), Formulas.binary(b, Compare.GREATER, result, 5), x, d.add(Unary.NEGATE, x));
  }
}
