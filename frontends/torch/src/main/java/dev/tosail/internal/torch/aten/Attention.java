package dev.tosail.internal.torch.aten;

import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Compare;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Reduce;
import dev.tosail.ops.Softmax;
import dev.tosail.spi.Call;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Scaled dot-product attention, spelled out as a model would write it by hand. */
final class Attention {
  private Attention() {}

  static void addTo(Catalog aten) {
    aten.add(
        "scaled_dot_product_attention _scaled_dot_product_flash_attention_for_cpu"
            + " _scaled_dot_product_attention_math",
        Attention::attend);
    aten.add(
        "_safe_softmax",
        call -> {
          call.ignore("dtype");
          Term x = Term.of(call, "self");
          return safeSoftmax(x, Calls.dim(call, x.node().shape().rank())).node();
        });
  }

  private static Node attend(Call call) {
    call.ignore("enable_gqa");
    if (call.number("dropout_p").orElse(0) != 0) {
      throw call.unsupported(
          "its dropout is active",
          "Call model.eval() before torch.export.export, and pass dropout_p=0 when not training");
    }
    Builder b = call.builder();
    Node query = call.tensor("query");
    double scale = call.number("scale").orElse(1 / Math.sqrt(query.shape().dim(-1)));
    Term scores =
        new Term(b, byHeads(b, query, Products.swapped(b, call.tensor("key")))).times(scale);
    Term never = scores.number(Double.NEGATIVE_INFINITY);
    if (call.flag("is_causal").orElse(false)) {
      scores = earlier(b, scores.node().shape()).select(scores, never);
    }
    Optional<Term> mask = call.optionalTensor("attn_mask").map(given -> new Term(b, given));
    if (mask.isPresent()) {
      scores =
          mask.get().dtype() == DType.BOOL
              ? mask.get().select(scores, never)
              : scores.plus(mask.get().as(scores.dtype()));
    }
    int last = scores.node().shape().rank() - 1;
    Term weights = mask.isPresent() ? safeSoftmax(scores, last) : scores.then(new Softmax(last));
    return Calls.shaped(call, byHeads(b, weights.node(), call.tensor("value")));
  }

  /** A product in which each head on the right may serve a group of heads on the left. */
  private static Node byHeads(Builder b, Node left, Node right) {
    int axis = left.shape().rank() - 3;
    int heads = right.shape().rank() < 3 ? 1 : right.shape().dim(-3);
    if (axis < 0 || heads == 1 || left.shape().dim(axis) <= heads) {
      return Products.multiply(b, left, right, Optional.empty());
    }
    Shape shape = left.shape();
    Shape grouped =
        shape.replace(
            axis,
            axis + 2,
            heads,
            shape.size(axis, axis + 2) / Calls.positive(heads, "the number of heads"));
    Node product =
        Products.multiply(b, Formulas.reshape(b, left, grouped), right, Optional.empty());
    int rank = product.shape().rank();
    return Formulas.reshape(
        b, product, product.shape().replace(rank - 3, rank - 1, shape.dim(-3), shape.dim(-2)));
  }

  /** For each query, the keys up to its own position. */
  private static Term earlier(Builder b, Shape scores) {
    int keys = scores.dim(-1);
    int[] seen =
        IntStream.range(0, scores.dim(-2) * keys).map(i -> i % keys <= i / keys ? 1 : 0).toArray();
    return new Term(
        b, b.constant(Tensor.ofInts(TensorType.of(DType.BOOL, scores.dim(-2), keys), seen)));
  }

  /** A row that is all masked gives 0 and not NaN. These are the steps of PyTorch's own formula. */
  private static Term safeSoftmax(Term x, int axis) {
    Term unmasked = x.then(Compare.EQUAL, Double.NEGATIVE_INFINITY).not();
    Term empty = unmasked.then(new Reduce(Reduce.Kind.MAX, List.of(axis))).not();
    return empty.select(x.number(0), x.then(new Softmax(axis)));
  }
}
