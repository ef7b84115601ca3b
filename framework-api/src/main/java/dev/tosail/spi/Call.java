package dev.tosail.spi;

import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ir.TensorType;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalLong;

/**
 * One call in an exported model, with its arguments by their names in the operator's schema. An
 * argument is empty if it is None or was left at its default. One that the model gives and the
 * binding neither reads nor ignores stops the import.
 */
public interface Call {
  /** A builder with the call's origin. */
  Builder builder();

  /** The types that PyTorch recorded for the results. */
  List<TensorType> resultTypes();

  /** A tensor that must be given. A plain number arrives as a constant of rank 0. */
  Node tensor(String name);

  /** A tensor that may be absent. */
  Optional<Node> optionalTensor(String name);

  /** A list of tensors. */
  List<Node> tensors(String name);

  /** A list of tensors, any of which may be None. */
  List<Optional<Node>> optionalTensors(String name);

  /** The strides that PyTorch recorded for a tensor, in elements. */
  List<Long> strides(String name);

  /** A whole number. */
  OptionalLong integer(String name);

  /** A list of whole numbers. A single one arrives as a list of one. */
  Optional<List<Long>> integers(String name);

  /** A number of any kind. */
  OptionalDouble number(String name);

  /** A list of numbers of any kind. */
  Optional<List<Double>> numbers(String name);

  /** A boolean. */
  Optional<Boolean> flag(String name);

  /** A string. */
  Optional<String> text(String name);

  /**
   * Declares arguments that do not affect the result, or whose effect {@link #resultTypes} shows.
   */
  void ignore(String... names);

  /** The error to throw for a call that cannot be imported. It names the layer. */
  TosailException unsupported(String cause, String remedy);
}
