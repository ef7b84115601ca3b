package dev.tosail.ops;

import static com.google.common.base.Preconditions.checkArgument;

import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Node;
import dev.tosail.ir.Operator;
import dev.tosail.ir.Origin;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import java.util.ArrayList;
import java.util.List;

/**
 * Elementwise steps that depend on one value alone, and so need only one table. The last step gives
 * the result.
 *
 * @param numbers the constants that the steps read
 * @param steps whose operands count through the value, the numbers and the earlier steps, from 0
 */
public record PointwiseChain(List<Double> numbers, List<Link> steps) implements Pointwise {
  /** One step, and the positions of its operands. */
  public record Link(Operator op, List<Integer> operands) {
    /** Copies the list. */
    public Link {
      checkArgument(op instanceof Elementwise, "%s is not elementwise", op.mnemonic());
      operands = List.copyOf(operands);
    }
  }

  /** Copies the lists. */
  public PointwiseChain {
    numbers = List.copyOf(numbers);
    steps = List.copyOf(steps);
  }

  /** Builds the steps one by one, on floats. */
  public Node expand(Node x, Builder b) {
    List<Node> values = new ArrayList<>(List.of(x));
    numbers.forEach(number -> values.add(Formulas.scalar(b, x, number)));
    for (Link step : steps) {
      values.add(b.add(step.op(), step.operands().stream().map(values::get).toList()));
    }
    return values.get(values.size() - 1);
  }

  @Override
  public double at(double x) {
    return eval(List.of(Tensor.filled(TensorType.of(DType.FLOAT32), x))).borrowFloats()[0];
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    Builder b = new Builder(Origin.UNKNOWN);
    Node x = b.input("x", in.get(0).type());
    return Graph.of(List.of(x), List.of(expand(x, b))).evaluate(in).get(0);
  }
}
