package dev.tosail.internal.torch.aten;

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
    return node.dependsOnInput()
        ? Optional.empty()
        : Optional.of(Graph.of(List.of(), List.of(node)).evaluate(List.of()).get(0));
  }

  /** A number that has no default. */
  static long integer(Call call, String name) {
    return call.integer(name).orElseThrow(() -> missing(name));
  }

  /** A list that has no default. */
  static List<Integer> integers(Call call, String name) {
    return Ints.asList(Ints.toArray(call.integers(name).orElseThrow(() -> missing(name))));
  }

  private static IllegalArgumentException missing(String name) {
    return new IllegalArgumentException("the argument " + name + " is missing");
  }

  /** A number for each axis of a window. One number stands for all, and none for the default. */
  static List<Integer> perAxis(Call call, String name, List<Integer> otherwise) {
    List<Integer> given =
        call.integers(name).orElse(List.of()).stream().map(Ints::checkedCast).toList();
    return given.isEmpty()
        ? otherwise
        : given.size() == 1 ? Collections.nCopies(otherwise.size(), given.get(0)) : given;
  }

  /** An axis counted from the front. A scalar counts as having one. */
  static int axis(long axis, int rank) {
    return Math.floorMod(axis, Math.max(rank, 1));
  }

  /** The axis that the argument {@code dim} names, by default the first. */
  static int dim(Call call, int rank) {
    return axis(call.integer("dim").orElse(0), rank);
  }
}
