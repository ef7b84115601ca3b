package dev.tosail.internal.torch.aten;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.primitives.Ints;
import dev.tosail.ir.DType;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Node;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ops.Formulas;
import dev.tosail.spi.Call;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/** PyTorch's conventions for arguments, which all families of bindings share. */
public final class Calls {
  /** As many as a model may have nodes. */
  private static final int MOST_PARTS = 500_000;

  private Calls() {}

  static Shape resultShape(Call call) {
    return call.resultTypes().get(0).shape();
  }

  /** An argument in the result's element kind, to which PyTorch promotes it. */
  static Node promoted(Call call, String name) {
    return promoted(call, call.tensor(name));
  }

  static Node promoted(Call call, Node x) {
    DType dtype = call.resultTypes().get(0).dtype();
    Node cast = Formulas.cast(call.builder(), x, dtype);
    return cast != x && x.shape().rank() == 0 && x.constant().isPresent()
        ? call.builder().constant(cast.evaluate(List.of(x.constant().get())).get(0))
        : cast;
  }

  /** A node in the shape that PyTorch recorded for the result. */
  static Node shaped(Call call, Node x) {
    return Formulas.reshape(call.builder(), x, resultShape(call));
  }

  /** A node's value, unless it depends on an input. */
  public static Optional<Tensor> known(Node node) {
    try {
      return node.dependsOnInput()
          ? Optional.empty()
          : Optional.of(Graph.of(List.of(), List.of(node)).evaluate(List.of()).get(0));
    } catch (ArithmeticException e) {
      throw new IllegalArgumentException(
          "a constant that it reads has no value: " + e.getMessage(), e);
    }
  }

  /** A number that has no default. */
  static long integer(Call call, String name) {
    return call.integer(name).orElseThrow(() -> missing(name));
  }

  /** A list that has no default. */
  static List<Integer> integers(Call call, String name) {
    return call.integers(name).orElseThrow(() -> missing(name)).stream()
        .map(Ints::checkedCast)
        .toList();
  }

  /** A number that has no default, and may be fractional. */
  static double number(Call call, String name) {
    return call.number(name).orElseThrow(() -> missing(name));
  }

  /** What a number stands for among some choices. */
  static <T> T choice(List<T> choices, long number, String name) {
    checkArgument(number >= 0 && number < choices.size(), "there is no %s %s", name, number);
    return choices.get((int) number);
  }

  /** A size or a count that others are divided by. */
  static int positive(long number, String what) {
    checkArgument(number > 0, "%s is %s", what, number);
    return Ints.checkedCast(number);
  }

  /** A number of parts that each become a node. */
  static int few(long parts) {
    checkArgument(parts <= MOST_PARTS, "it exceeds the limit of 500,000 nodes in a model");
    return (int) parts;
  }

  private static IllegalArgumentException missing(String name) {
    return new IllegalArgumentException("the argument " + name + " is missing");
  }

  /** A number for each axis of a window. One number stands for all, and none for the default. */
  static List<Integer> perAxis(Call call, String name, List<Integer> otherwise) {
    List<Integer> given =
        call.integers(name).orElse(List.of()).stream().map(Ints::checkedCast).toList();
    checkArgument(
        given.size() <= 1 || given.size() == otherwise.size(),
        "%s has %s numbers",
        name,
        given.size());
    return given.isEmpty()
        ? otherwise
        : given.size() == 1 ? Collections.nCopies(otherwise.size(), given.get(0)) : given;
  }

  /** An axis counted from the front. A scalar counts as having one. */
  static int axis(long axis, int rank) {
    int axes = Math.max(rank, 1);
    checkArgument(axis >= -axes && axis < axes, "there is no axis %s among %s", axis, rank);
    return Math.floorMod(axis, axes);
  }

  /** The axis that the argument {@code dim} names, by default the first. */
  static int dim(Call call, int rank) {
    return axis(call.integer("dim").orElse(0), rank);
  }
}
