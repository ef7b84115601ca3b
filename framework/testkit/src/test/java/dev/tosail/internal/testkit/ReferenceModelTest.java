package dev.tosail.internal.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Node;
import dev.tosail.ir.Origin;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.tosa.IntegerBinary;
import dev.tosail.ops.tosa.IntegerCast;
import dev.tosail.spi.Target;
import dev.tosail.spi.TosailException;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ReferenceModelTest {
  private static final Target TARGET =
      new Target("tosa-1.0+int+int16", "1.0", Set.of("int", "int16"));

  private static ReferenceModel.Case widening(DType from, long... elements) {
    Builder b = new Builder(Origin.named("a \"quoted\", name"));
    TensorType type = TensorType.of(from, 1, elements.length);
    Node x = b.input("x", type);
    Graph graph =
        Graph.of(
            List.of(x),
            List.of(b.add(new IntegerCast(from == DType.INT32 ? DType.INT16 : DType.INT32), x), x));
    return new ReferenceModel.Case(graph, List.of(Tensor.ofLongs(type, elements)));
  }

  @Test
  void runsCasesOfEachElementTypeSideBySide() {
    ReferenceModel.Case repeated = widening(DType.INT8, -128, 0, 127);
    List<ReferenceModel.Case> cases =
        List.of(
            repeated,
            widening(DType.INT16, -32768, 32767),
            widening(DType.INT32, -5),
            widening(DType.BOOL, 0, 1),
            repeated);
    List<List<Tensor>> results = ReferenceModel.runAll(cases, TARGET);
    assertThat(results).hasSameSizeAs(cases);
    for (int i = 0; i < cases.size(); i++) {
      assertThat(results.get(i))
          .zipSatisfy(
              cases.get(i).graph().evaluate(cases.get(i).inputs()),
              (actual, expected) -> assertThat(actual.sameAs(expected)).isTrue());
    }
  }

  @Test
  void takesScalars() {
    Builder b = new Builder(Origin.UNKNOWN);
    Node x = b.input("x", TensorType.of(DType.INT32));
    Graph graph = Graph.of(List.of(x), List.of(b.add(IntegerBinary.ADD, x, x)));
    assertThat(
            ReferenceModel.run(graph, TARGET, List.of(Tensor.filled(x.type(), 21))).get(0).longs())
        .containsExactly(42);
  }

  @Test
  void refusesAnUnpredictableResult() {
    Builder b = new Builder(Origin.UNKNOWN);
    Node x = b.input("x", TensorType.of(DType.INT32, 1));
    Graph graph = Graph.of(List.of(x), List.of(b.add(IntegerBinary.ADD, x, x)));
    assertThatThrownBy(
            () ->
                ReferenceModel.run(
                    graph, TARGET, List.of(Tensor.filled(x.type(), Integer.MAX_VALUE))))
        .isInstanceOf(TosailException.class)
        .hasMessageContaining("REQUIRE");
  }
}
