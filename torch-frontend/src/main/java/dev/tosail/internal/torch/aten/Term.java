package dev.tosail.internal.torch.aten;

import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Op;
import dev.tosail.ops.Binary;
import dev.tosail.ops.Bitwise;
import dev.tosail.ops.Compare;
import dev.tosail.ops.Elementwise;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Select;
import dev.tosail.spi.Call;
import java.util.List;

/** A node with its builder, so that a formula reads from left to right. Ranks are matched. */
record Term(Builder b, Node node) {
  /** An argument in the result's element kind. */
  static Term of(Call call, String name) {
    return new Term(call.builder(), Calls.promoted(call, name));
  }

  /** An argument in its own element kind. */
  static Term given(Call call, String name) {
    return new Term(call.builder(), call.tensor(name));
  }

  DType dtype() {
    return node.type().dtype();
  }

  Term number(double value) {
    return new Term(b, Formulas.scalar(b, node, value));
  }

  Term then(Op op) {
    return new Term(b, b.add(op, node));
  }

  Term then(Elementwise op, Term other) {
    return new Term(b, Formulas.binary(b, op, node, other.node));
  }

  Term then(Elementwise op, double other) {
    return then(op, number(other));
  }

  Term as(DType kind) {
    return new Term(b, Formulas.cast(b, node, kind));
  }

  /** Floats of 16 bits as float32, in which PyTorch computes their formulas. */
  Term widened() {
    return dtype().isFloat() && dtype().bits() < Float.SIZE ? as(DType.FLOAT32) : this;
  }

  Term plus(Term other) {
    return then(Binary.ADD, other);
  }

  Term minus(Term other) {
    return then(Binary.SUBTRACT, other);
  }

  Term times(Term other) {
    return then(Binary.MULTIPLY, other);
  }

  Term times(double factor) {
    return factor == 1 ? this : times(number(factor));
  }

  /** Flips every bit. */
  Term not() {
    return then(Bitwise.XOR, dtype().min() == 0 ? (double) dtype().max() : -1);
  }

  /** Whether each element is other than 0. */
  Term truth() {
    return dtype().isFloat() ? then(Compare.EQUAL, 0).not() : as(DType.BOOL);
  }

  /** With this as the condition. */
  Term select(Term chosen, Term other) {
    List<Node> operands = List.of(node, chosen.node, other.node);
    int rank = operands.stream().mapToInt(x -> x.shape().rank()).max().orElseThrow();
    return new Term(
        b, b.add(new Select(), operands.stream().map(x -> Formulas.withRank(b, x, rank)).toList()));
  }
}
