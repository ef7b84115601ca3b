package dev.tosail.internal.tosa;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import dev.tosail.ir.DType;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorBytes;
import dev.tosail.ir.TensorType;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** One basic block of a TOSA file, as a view of the file's bytes. */
record Block(
    Format format,
    String name,
    List<String> inputs,
    List<String> outputs,
    Map<String, Value> values,
    List<Operation> operations) {
  private static final int IDENTIFIER_START = 4;

  /**
   * A tensor or a shape.
   *
   * @param type TOSA's name of the element kind
   * @param data the stored elements, which only constants have
   */
  record Value(String type, Shape shape, ByteBuffer data) {
    static final String SHAPE = "SHAPE";

    /** The element kind, if it is one of ours. Shapes are stored as int64. */
    Optional<DType> dtype() {
      return type.equals(SHAPE) ? Optional.of(DType.INT64) : ElementTypes.named(type);
    }

    TensorType tensorType() {
      checkArgument(dtype().isPresent(), "Tosail does not implement the type %s", type);
      return TensorType.of(dtype().get(), shape);
    }

    Tensor contents() {
      checkArgument(data.remaining() >= tensorType().bytes(), "a constant lacks its data");
      return TensorBytes.decode(tensorType(), data);
    }
  }

  /** One use of an operator. A file may leave out an attribute table that has no fields. */
  record Operation(
      Signature signature,
      List<String> inputs,
      List<String> outputs,
      Optional<TableReader> attributes) {
    boolean isConstant() {
      return signature.name().startsWith("CONST");
    }

    /** The inputs that the operator computes on. */
    List<String> operands() {
      int count = inputs.size() - signature.operands().size();
      checkArgument(count >= 0, "%s lacks operands", signature.name());
      return inputs.subList(0, count);
    }

    /** The input that holds a parameter. */
    String input(Signature.Parameter parameter) {
      return inputs.get(operands().size() + signature.operands().indexOf(parameter));
    }

    TableReader table() {
      checkArgument(attributes.isPresent(), "%s lacks its attributes", signature.name());
      return attributes.get();
    }
  }

  /** All blocks of a file, the entry first. */
  static List<Block> parse(byte[] bytes) {
    int end = IDENTIFIER_START + Format.IDENTIFIER.length();
    checkArgument(
        bytes.length >= end
            && Arrays.equals(
                Arrays.copyOfRange(bytes, IDENTIFIER_START, end),
                Format.IDENTIFIER.getBytes(StandardCharsets.US_ASCII)),
        "it is not a TOSA file");
    TableReader file = TableReader.root(bytes, Layout.FILE);
    Format format =
        Format.of(
            file.table("version", Layout.VERSION)
                .map(version -> version.integer("major") + "." + version.integer("minor"))
                .orElse("missing"));
    List<Block> blocks =
        file.tables("regions", Layout.REGION).stream()
            .flatMap(region -> region.tables("blocks", Layout.BLOCK).stream())
            .map(block -> parse(format, block))
            .toList();
    checkArgument(!blocks.isEmpty(), "it holds no graph");
    return blocks;
  }

  private static Block parse(Format format, TableReader block) {
    Map<String, Value> values = new HashMap<>();
    for (TableReader tensor : block.tables("tensors", Layout.TENSOR)) {
      String type = format.name("type", tensor.integer("type"));
      values.put(
          tensor.text("name"),
          new Value(type, new Shape(tensor.integers("shape")), tensor.bytes("data")));
    }
    for (TableReader shape : block.tables("shapes", Layout.SHAPE)) {
      values.put(
          shape.text("name"),
          new Value(Value.SHAPE, Shape.of(shape.integer("rank")), shape.bytes("data")));
    }
    List<Operation> operations = new ArrayList<>();
    for (TableReader operator : block.tables("operators", Layout.OPERATOR)) {
      Signature signature = format.signature(operator.integer("code"));
      operations.add(
          new Operation(
              signature,
              operator.texts("inputs"),
              operator.texts("outputs"),
              operator.table("attributes", signature.attributeLayout())));
    }
    return new Block(
        format,
        block.text("name"),
        block.texts("inputs"),
        block.texts("outputs"),
        values,
        operations);
  }

  Value value(String tensor) {
    checkArgument(values.containsKey(tensor), "the tensor %s is not declared", tensor);
    return requireNonNull(values.get(tensor));
  }

  /** An attribute that is one element of the operator's first operand. */
  Value element(Operation operation, String attribute) {
    String type = value(operation.inputs.get(0)).type;
    return new Value(type, Shape.of(1), operation.table().bytes(attribute));
  }
}
