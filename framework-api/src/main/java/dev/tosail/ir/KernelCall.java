package dev.tosail.ir;

import java.util.List;

/**
 * A call of one of the runtime's CPU kernels.
 *
 * @param meaning the operator that the call computes, from the node's inputs
 * @param kernel the name with its overload, such as {@code aten::add.out}
 * @param arguments every argument of the kernel's schema before the outs, with defaults spelled out
 * @param unusedOuts the outs that follow the node's results and that nothing reads, such as a max
 *     pool's indices
 */
public record KernelCall(
    Operator meaning, String kernel, List<Argument> arguments, List<TensorType> unusedOuts)
    implements Operator {
  /** Copies the lists. */
  public KernelCall {
    arguments = List.copyOf(arguments);
    unusedOuts = List.copyOf(unusedOuts);
  }

  @Override
  public List<TensorType> inferAll(List<TensorType> in) {
    return meaning.inferAll(in);
  }

  @Override
  public List<Tensor> evalAll(List<Tensor> in) {
    return meaning.evalAll(in);
  }

  @Override
  public boolean onCodes() {
    return meaning.onCodes();
  }

  /** One argument of a kernel. The runtime is strict about their kinds. */
  public sealed interface Argument {}

  /** The node's input at an index. */
  public record Operand(int index) implements Argument {}

  /** A list of the node's inputs. */
  public record Operands(List<Integer> indices) implements Argument {}

  /** A list of indexing tensors: None for some leading axes, and then one of the node's inputs. */
  public record Subscript(int skippedAxes, int index) implements Argument {}

  /** An integer. */
  public record Whole(long value) implements Argument {}

  /** A list of integers. */
  public record Wholes(List<Integer> values) implements Argument {}

  /** A float. */
  public record Real(double value) implements Argument {}

  /** A boolean. */
  public record Flag(boolean value) implements Argument {}

  /** A string. */
  public record Text(String value) implements Argument {}

  /** An element type, which the program stores under its own number. */
  public record Element(DType dtype) implements Argument {}

  /** An optional argument that is left out. */
  public record None() implements Argument {}
}
