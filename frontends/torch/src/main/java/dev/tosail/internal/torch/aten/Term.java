package dev.tosail.internal.torch.aten;

import com.google.common.primitives.Ints;
import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Op;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Binary;
import dev.tosail.ops.Bitwise;
import dev.tosail.ops.Compare;
import dev.tosail.ops.Concat;
import dev.tosail.ops.Elementwise;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Reduce;
import dev.tosail.ops.Select;
import dev.tosail.ops.Weighted;
import dev.tosail.spi.Call;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;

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

  /** A constant vector of int32. */
  static Term integers(Builder b, IntStream values) {
    int[] elements = values.toArray();
    return new Term(
        b, b.constant(Tensor.ofInts(TensorType.of(DType.INT32, elements.length), elements)));
  }

  /** A constant of float32, from a function of each element's position. */
  static Term floats(Builder b, Shape shape, IntToDoubleFunction element) {
    float[] values = new float[shape.size()];
    for (int i = 0; i < values.length; i++) {
      values[i] = (float) element.applyAsDouble(i);
    }
    return new Term(b, b.constant(Tensor.ofFloats(TensorType.of(DType.FLOAT32, shape), values)));
  }

  DType dtype() {
    return node.type().dtype();
  }

  Shape shape() {
    return node.shape();
  }

  Term reshape(int... dims) {
    return new Term(b, Formulas.reshape(b, node, dims));
  }

  Term transpose(int... axes) {
    return transpose(Permutation.of(axes));
  }

  Term transpose(Permutation order) {
    return new Term(b, Formulas.transpose(b, node, order));
  }

  /** With zeros at the ends of an axis. */
  Term pad(int axis, int before, int after) {
    Shape none = new Shape(Collections.nCopies(shape().rank(), 0));
    return new Term(
        b, Formulas.pad(b, node, none.with(axis, before).dims(), none.with(axis, after).dims(), 0));
  }

  /** A layer without a bias. */
  Term through(Weighted layer, Term weights) {
    return new Term(
        b, b.add(layer, node, weights.node, Layers.bias(b, Optional.empty(), weights.node)));
  }

  Term slice(int axis, int start, int length) {
    return new Term(b, Formulas.slice(b, node, axis, start, length));
  }

  Term join(int axis, Term next) {
    return new Term(b, b.add(new Concat(axis), node, next.node));
  }

  Term reduce(Reduce.Kind kind, int... axes) {
    return then(new Reduce(kind, Ints.asList(axes)));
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
