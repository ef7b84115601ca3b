package dev.tosail.internal.compiler;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import com.google.common.collect.Streams;
import dev.tosail.internal.core.Interpreter;
import dev.tosail.internal.core.IrText;
import dev.tosail.internal.tosa.TosaReader;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Nested;
import dev.tosail.ir.Node;
import dev.tosail.ir.Operator;
import dev.tosail.ir.Region;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.spi.OperatorLibrary;
import dev.tosail.spi.TosailException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/**
 * A program as IR text, in which each delegate is the name of its TOSA file. With those files, it
 * runs on the host.
 */
public final class SavedProgram {
  /** The suffix of the text's file. */
  public static final String SUFFIX = ".ir";

  /** A call of the TOSA file with this number, whose results are labelled with these types. */
  public record TosaCall(int file, List<TensorType> results) implements Operator {
    @Override
    public List<TensorType> inferAll(List<TensorType> in) {
      return results;
    }

    @Override
    public List<Tensor> evalAll(List<Tensor> in) {
      throw new IllegalStateException("its file has not been read");
    }

    @Override
    public boolean onCodes() {
      return true;
    }
  }

  /** A file knows nothing of scales, so its operands lose theirs and its results get theirs. */
  private record Loaded(Interpreter file, List<TensorType> results) implements Operator {
    @Override
    public List<TensorType> inferAll(List<TensorType> in) {
      return results;
    }

    @Override
    public List<Tensor> evalAll(List<Tensor> in) {
      List<Tensor> codes = in.stream().map(value -> value.as(value.type().codes())).toList();
      return Streams.zip(
              file.run(codes, (node, value) -> {}).stream(), results.stream(), Tensor::as)
          .toList();
    }

    @Override
    public boolean onCodes() {
      return true;
    }
  }

  private static final OperatorLibrary CALLS =
      new OperatorLibrary() {
        @Override
        public String id() {
          return "saved-program";
        }

        @Override
        public List<Class<? extends Operator>> operators() {
          return List.of(TosaCall.class);
        }
      };

  private SavedProgram() {}

  /** The text, unless a plugin's operator on the CPU has no text form. */
  public static Optional<String> print(Compiled compiled) {
    Map<Node, Integer> files = new HashMap<>();
    compiled.calls().keySet().forEach(call -> files.put(call, files.size()));
    Graph graph =
        withOperators(
            compiled.graph(),
            node ->
                node.op() instanceof Region
                    ? new TosaCall(requireNonNull(files.get(node)), node.types())
                    : node.op());
    try {
      return Optional.of(IrText.print(graph));
    } catch (TosailException noTextForm) {
      return Optional.empty();
    }
  }

  /** Reads the files beside a {@code .pte}. */
  public static Graph read(Path program, List<OperatorLibrary> libraries) {
    String stem = program.toString().replaceFirst("\\.pte$", "");
    String text = new String(read(stem + SUFFIX), StandardCharsets.UTF_8);
    return withOperators(
        IrText.parse(
            stem + SUFFIX, text, Lists.asList(CALLS, libraries.toArray(OperatorLibrary[]::new))),
        node ->
            node.op() instanceof TosaCall call
                ? load(stem + "." + call.file() + ".tosa", node)
                : node.op());
  }

  private static Operator load(String file, Node call) {
    Graph body = TosaReader.read(file, read(file));
    if (!Node.typesOf(body.sources())
            .equals(Lists.transform(Node.typesOf(call.inputs()), TensorType::codes))
        || !Node.typesOf(body.results()).equals(Lists.transform(call.types(), TensorType::codes))) {
      throw new TosailException(file, "it belongs to another program", "Compile the model again");
    }
    return new Loaded(new Interpreter(body), call.types());
  }

  private static byte[] read(String file) {
    return ProgramFiles.read(
        Path.of(file),
        "Name a .pte in the folder that its compile wrote, with the files beside it");
  }

  private static Graph withOperators(Graph graph, Function<Node, Operator> replacement) {
    Map<Node, Node> replaced = new HashMap<>();
    UnaryOperator<Node> lookUp = node -> requireNonNull(replaced.get(node));
    for (Node node : graph.nodes()) {
      Operator op =
          node.op() instanceof Nested nested
              ? nested.withBodies(
                  nested.bodies().stream().map(body -> withOperators(body, replacement)).toList())
              : replacement.apply(node);
      replaced.put(
          node,
          new Node(op, node.inputs().stream().map(lookUp).toList(), node.types(), node.origin()));
    }
    return graph.withNodes(lookUp);
  }
}
