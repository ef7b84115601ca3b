package dev.tosail.internal.torch.aten;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.collect.Lists;
import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Shape;
import dev.tosail.ops.Binary;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Linear;
import dev.tosail.ops.MatMul;
import dev.tosail.ops.Reduce;
import dev.tosail.ops.Reshape;
import dev.tosail.ops.Tile;
import dev.tosail.ops.Transpose;
import dev.tosail.spi.Call;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** Products of matrices and vectors. One with a fixed matrix is a linear layer. */
final class Products {
  private Products() {}

  static void addTo(Catalog aten) {
    aten.add("linear", Products::linear);
    aten.add("mm bmm", call -> product(call, "self", "mat2"));
    aten.add("matmul linalg_matmul", call -> product(call, "self", "other"));
    aten.add("mv", call -> product(call, "self", "vec"));
    aten.add("dot", call -> product(call, "self", "tensor"));
    aten.add("vdot", call -> product(call, "self", "other"));
    aten.add("addmm", call -> addProduct(call, call.tensor("mat1"), call.tensor("mat2")));
    aten.add("addmv", call -> addProduct(call, call.tensor("mat"), call.tensor("vec")));
    aten.add("baddbmm", call -> addProduct(call, call.tensor("batch1"), call.tensor("batch2")));
    aten.add("addbmm", Products::addSumOfProducts);
    aten.add("einsum", Products::einsum);
    aten.add("tensordot", Products::tensordot);
    aten.add("inner", Products::inner);
    aten.add("outer ger", call -> contract(call, "vec2", List.of(), List.of()));
    aten.add("_trilinear", Products::trilinear);
    aten.add("bilinear", Products::bilinear);
  }

  private static Node product(Call call, String left, String right) {
    return Calls.shaped(
        call, multiply(call.builder(), call.tensor(left), call.tensor(right), Optional.empty()));
  }

  private static Node linear(Call call) {
    Builder b = call.builder();
    Node weight = Formulas.withRank(b, call.tensor("weight"), 2);
    return Calls.shaped(
        call, multiply(b, call.tensor("input"), swapped(b, weight), call.optionalTensor("bias")));
  }

  private static Node addProduct(Call call, Node left, Node right) {
    Builder b = call.builder();
    double beta = call.number("beta").orElse(1);
    // With a beta of 0 the addend is not read, so its NaNs must not spread.
    Optional<Node> addend =
        call.optionalTensor("self")
            .filter(given -> beta != 0)
            .map(given -> Arithmetic.scaled(b, given, beta))
            .map(y -> right.shape().rank() == 1 ? Formulas.reshape(b, y, y.shape().size(), 1) : y);
    Node scaled = Arithmetic.scaled(b, right, call.number("alpha").orElse(1));
    return Calls.shaped(call, multiply(b, left, scaled, addend));
  }

  /** The batches join the axis that is summed. */
  private static Node addSumOfProducts(Call call) {
    Builder b = call.builder();
    Node left = Formulas.transpose(b, call.tensor("batch1"), Permutation.of(1, 0, 2));
    Node right = call.tensor("batch2");
    int depth = right.shape().size(0, 2);
    return addProduct(
        call,
        Formulas.reshape(b, left, left.shape().dim(0), depth),
        Formulas.reshape(b, right, depth, right.shape().dim(2)));
  }

  /**
   * PyTorch's matmul, plus an addend that broadcasts. A vector counts as a row on the left and as a
   * column on the right, and keeps that axis.
   */
  static Node multiply(Builder b, Node x, Node y, Optional<Node> addend) {
    Node right = y.shape().rank() == 1 ? Formulas.reshape(b, y, y.shape().size(), 1) : y;
    int rank = Math.max(x.shape().rank(), right.shape().rank());
    Node left = Formulas.withRank(b, x, rank);
    right = Formulas.withRank(b, right, rank);
    Shape result = left.shape().with(rank - 1, right.shape().dim(-1));
    for (int axis = 0; axis < rank - 2; axis++) {
      result = result.dim(axis) == 1 ? result.with(axis, right.shape().dim(axis)) : result;
    }
    int columns = result.dim(-1);
    Optional<Node> weights = fixedMatrix(b, right);
    Optional<Node> bias =
        addend
            .filter(given -> weights.isPresent() && !given.dependsOnInput())
            .filter(given -> given.shape().size() == columns)
            .filter(given -> columns == 1 || given.shape().dim(-1) == columns)
            .map(given -> Formulas.reshape(b, given, columns));
    Node product =
        weights.isPresent()
            ? layer(b, left, swapped(b, weights.get()), bias)
            : withoutWeights(b, left, right, result);
    Node whole = Formulas.broadcast(b, product, result);
    return addend.isPresent() && bias.isEmpty()
        ? Formulas.binary(b, Binary.ADD, whole, addend.get())
        : whole;
  }

  private static Node withoutWeights(Builder b, Node left, Node right, Shape result) {
    int rank = result.rank();
    if (!left.type().dtype().isFloat()) {
      Node terms =
          b.add(
              Binary.MULTIPLY,
              Formulas.reshape(b, left, left.shape().replace(rank, rank, 1)),
              Formulas.reshape(b, right, right.shape().replace(rank - 2, rank - 2, 1)));
      return Formulas.reshape(
          b, b.add(new Reduce(Reduce.Kind.SUM, List.of(rank - 1)), terms), result);
    }
    Optional<Node> weights = fixedMatrix(b, left);
    if (weights.isPresent()) {
      return swapped(b, layer(b, swapped(b, right), weights.get(), Optional.empty()));
    }
    // Batches that share their right matrix are more rows for it, which saves copies.
    int shared = rank - 2;
    while (shared > 0 && right.shape().dim(shared - 1) == 1) {
      shared--;
    }
    Shape wide = result.with(rank - 1, left.shape().dim(-1));
    Shape matrices = result.replace(shared, rank, left.shape().dim(-1), result.dim(-1));
    return Formulas.reshape(
        b,
        b.add(
            new MatMul(1),
            Formulas.reshape(
                b,
                Formulas.broadcast(b, left, wide),
                wide.replace(shared, rank - 1, wide.size(shared, rank - 1))),
            Formulas.broadcast(
                b, Formulas.reshape(b, right, right.shape().replace(shared, rank - 2)), matrices)),
        result);
  }

  private static Node layer(Builder b, Node x, Node weights, Optional<Node> bias) {
    return b.add(new Linear(), x, weights, Layers.bias(b, bias, weights));
  }

  /** The one float matrix that all batches use, if it is known when compiling. */
  private static Optional<Node> fixedMatrix(Builder b, Node x) {
    Shape matrix = x.shape().replace(0, x.shape().rank() - 2);
    Node source = x;
    // A decomposed linear layer expands its weights over the batch.
    while (source.shape().size() != matrix.size()) {
      if (!(source.op() instanceof Reshape || source.op() instanceof Tile)
          || !endsWith(source.input(0).shape(), matrix)) {
        return Optional.empty();
      }
      source = source.input(0);
    }
    return x.type().dtype().isFloat() && !source.dependsOnInput()
        ? Optional.of(Formulas.reshape(b, source, matrix))
        : Optional.empty();
  }

  private static boolean endsWith(Shape shape, Shape matrix) {
    return shape.rank() >= 2 && shape.replace(0, shape.rank() - 2).equals(matrix);
  }

  /** Each matrix transposed. Weights that are swapped twice stay the node that they were. */
  static Node swapped(Builder b, Node x) {
    int rank = x.shape().rank();
    Permutation swap = Permutation.moving(rank, rank - 1, rank - 2);
    Node source = x;
    while (source.op() instanceof Reshape) {
      source = source.input(0);
    }
    return source.shape().equals(x.shape()) && source.op().equals(new Transpose(swap))
        ? source.input(0)
        : Formulas.transpose(b, x, swap);
  }

  private static Node einsum(Call call) {
    call.ignore("path");
    return Calls.shaped(
        call, Einsum.of(call.builder(), call.text("equation").orElse(""), call.tensors("tensors")));
  }

  private static Node tensordot(Call call) {
    return contract(
        call, "other", Calls.integers(call, "dims_self"), Calls.integers(call, "dims_other"));
  }

  private static Node inner(Call call) {
    boolean scalar =
        call.tensor("self").shape().rank() == 0 || call.tensor("other").shape().rank() == 0;
    List<Integer> last = scalar ? List.of() : List.of(-1);
    return contract(call, "other", last, last);
  }

  private static Node contract(Call call, String second, List<Integer> own, List<Integer> others) {
    Node x = call.tensor("self");
    Node y = call.tensor(second);
    int rank = x.shape().rank();
    List<Integer> left = Permutation.identity(rank).axes();
    List<Integer> right =
        new ArrayList<>(
            Permutation.identity(rank + y.shape().rank())
                .axes()
                .subList(rank, rank + y.shape().rank()));
    checkArgument(
        own.size() == others.size() && own.size() <= right.size(),
        "the axes %s and %s do not pair",
        own,
        others);
    for (int i = 0; i < own.size(); i++) {
      right.set(Calls.axis(others.get(i), right.size()), Calls.axis(own.get(i), rank));
    }
    List<Integer> kept =
        Stream.concat(left.stream(), right.stream())
            .filter(label -> left.contains(label) != right.contains(label))
            .toList();
    return Calls.shaped(
        call,
        Einsum.of(
            call.builder(),
            List.of(new Einsum.Factor(x, left), new Einsum.Factor(y, right)),
            kept));
  }

  /** Each factor lacks the axes along which it is expanded. */
  private static Node trilinear(Call call) {
    call.ignore("unroll_dim");
    int rank = call.tensor("i1").shape().rank() + Calls.integers(call, "expand1").size();
    Function<String, List<Integer>> without =
        name -> {
          List<Integer> axes = new ArrayList<>(Permutation.identity(rank).axes());
          axes.removeAll(
              Lists.transform(Calls.integers(call, name), axis -> Calls.axis(axis, rank)));
          return axes;
        };
    List<Einsum.Factor> factors =
        Stream.of(1, 2, 3)
            .map(i -> new Einsum.Factor(call.tensor("i" + i), without.apply("expand" + i)))
            .toList();
    return Calls.shaped(call, Einsum.of(call.builder(), factors, without.apply("sumdim")));
  }

  private static Node bilinear(Call call) {
    Builder b = call.builder();
    Node product =
        Einsum.of(
            b,
            "...i,oij,...j->...o",
            List.of(call.tensor("input1"), call.tensor("weight"), call.tensor("input2")));
    return call.optionalTensor("bias")
        .map(bias -> Formulas.binary(b, Binary.ADD, product, bias))
        .orElse(product);
  }
}
