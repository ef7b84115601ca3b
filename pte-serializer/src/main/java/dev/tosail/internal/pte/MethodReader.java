package dev.tosail.internal.pte;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Ascii;
import com.google.common.collect.Comparators;
import dev.tosail.internal.pte.Format.Chain;
import dev.tosail.internal.pte.Format.Instruction;
import dev.tosail.internal.pte.Format.Kernel;
import dev.tosail.internal.pte.Format.Method;
import dev.tosail.internal.pte.Format.TensorValue;
import dev.tosail.internal.pte.Format.Value;
import dev.tosail.ir.DType;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/** Puts a stored method into words. A tensor is shown with its index, which tells who reads it. */
final class MethodReader {
  private final List<String> values = new ArrayList<>();
  private final List<String> kernels;
  private final List<String> delegates;

  private MethodReader(StoredTable method, int firstDelegate) {
    method.get(Method.VALUES).forEach(value -> values.add(value(value)));
    kernels = method.get(Method.KERNELS).stream().map(MethodReader::kernel).toList();
    delegates =
        IntStream.range(0, method.get(Method.DELEGATES).size())
            .mapToObj(i -> "delegate " + (firstDelegate + i))
            .toList();
  }

  /** Reads a method, whose delegates are numbered from {@code firstDelegate}. */
  static PteFile.Method read(StoredTable method, int firstDelegate) {
    MethodReader reader = new MethodReader(method, firstDelegate);
    return new PteFile.Method(
        method.text(Method.NAME),
        reader.values(method.get(Method.INPUTS)),
        reader.values(method.get(Method.OUTPUTS)),
        method.get(Method.CHAINS).stream()
            .flatMap(chain -> chain.get(Chain.INSTRUCTIONS).stream())
            .map(reader::instruction)
            .toList(),
        method.get(Method.ARENA_SIZES).stream().skip(1).mapToLong(Long::longValue).sum());
  }

  private String instruction(StoredTable instruction) {
    StoredTable action = instruction.get(Instruction.ACTION.member());
    return switch (instruction.kind(Instruction.ACTION, Instruction.Kind.values())) {
      case KERNEL_CALL -> {
        List<Long> arguments = action.get(Instruction.ARGUMENTS);
        // The last one receives what the kernel returns, which its outs say already.
        yield call(kernels, action, arguments.subList(0, Math.max(0, arguments.size() - 1)));
      }
      case DELEGATE_CALL -> call(delegates, action, action.get(Instruction.ARGUMENTS));
      case MOVE ->
          "move %"
              + action.get(Instruction.SUBJECT)
              + " to %"
              + action.get(Instruction.DESTINATION);
      case JUMP_IF_FALSE ->
          "jump to "
              + action.get(Instruction.DESTINATION)
              + " unless %"
              + action.get(Instruction.SUBJECT);
      case FREE -> "free %" + action.get(Instruction.SUBJECT);
    };
  }

  private String call(List<String> callees, StoredTable action, List<Long> arguments) {
    return PteReader.item(callees, action.get(Instruction.CALLEE))
        + "("
        + String.join(", ", values(arguments))
        + ")";
  }

  private List<String> values(List<Long> indices) {
    return indices.stream().map(index -> PteReader.item(values, index)).toList();
  }

  private String value(StoredTable value) {
    StoredTable content = value.get(Value.CONTENT.member());
    return switch (value.kind(Value.CONTENT, Value.Kind.values())) {
      case NONE -> "None";
      case INTEGER -> Long.toString(content.get(Value.NUMBER));
      case BOOLEAN -> Boolean.toString(content.get(Value.FLAG) != 0);
      case DOUBLE -> Double.toString(Double.longBitsToDouble(content.get(Value.NUMBER)));
      case STRING -> brief('"' + content.text(Value.TEXT) + '"');
      case TENSOR -> "%" + values.size() + " " + tensor(content);
      case INTEGER_LIST -> list(content.get(Value.INTEGER_ITEMS));
      case TENSOR_LIST, OPTIONAL_TENSOR_LIST -> list(content.get(Value.TENSOR_ITEMS));
      case DOUBLE_LIST, BOOLEAN_LIST -> "[...]";
    };
  }

  private String list(List<Long> items) {
    return brief(items.stream().map(this::listItem).collect(joining(", ", "[", "]")));
  }

  private String listItem(long index) {
    if (index < 0) {
      return "None";
    }
    return index < values.size() ? values.get((int) index) : "%" + index;
  }

  private static String tensor(StoredTable tensor) {
    long code = tensor.get(TensorValue.ELEMENT);
    DType dtype = Format.ELEMENT_CODES.inverse().get(code);
    List<Long> order = tensor.get(TensorValue.DIM_ORDER);
    return brief(
        (dtype == null ? "type " + code : dtype.toString())
            + tensor.get(TensorValue.SIZES)
            + (Comparators.isInOrder(order, Comparator.naturalOrder())
                ? ""
                : " in dim order " + order));
  }

  private static String kernel(StoredTable kernel) {
    String overload = kernel.text(Kernel.OVERLOAD);
    return brief(kernel.text(Kernel.NAME) + (overload.isEmpty() ? "" : "." + overload));
  }

  /** A text may be repeated for each use, so none may be long. */
  private static String brief(String text) {
    return Ascii.truncate(text, 200, "...");
  }
}
