package dev.tosail.internal.tosa;

import static dev.tosail.internal.tosa.Samples.B;
import static dev.tosail.internal.tosa.Samples.TARGET;
import static dev.tosail.internal.tosa.Samples.constant;
import static dev.tosail.internal.tosa.Samples.graph;
import static dev.tosail.internal.tosa.Samples.input;
import static dev.tosail.ir.DType.INT32;
import static dev.tosail.ir.DType.INT64;
import static dev.tosail.ir.DType.INT8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tosail.ir.Builder;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Node;
import dev.tosail.ir.Origin;
import dev.tosail.ir.Quantization;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Cast;
import dev.tosail.ops.Concat;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Reverse;
import dev.tosail.ops.Tile;
import dev.tosail.ops.tosa.Identity;
import dev.tosail.spi.TosailException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class TosaWriterTest {
  @ParameterizedTest
  @MethodSource({
    "dev.tosail.internal.tosa.Samples#nodes",
    "dev.tosail.internal.tosa.Samples#floatNodes"
  })
  void everyOperatorReadsBack(Node node) {
    Graph graph = graph(node);
    Graph read = roundTrip(graph);

    List<Tensor> values = Samples.values(graph);
    assertThat(read.results().get(0).op()).isEqualTo(node.op());
    assertThat(read.evaluate(values).get(0).sameAs(graph.evaluate(values).get(0))).isTrue();
  }

  @Test
  void sameGraphGivesSameBytes() {
    assertThat(TosaWriter.write(graph(Samples.nodes().get(0)), TARGET))
        .isEqualTo(TosaWriter.write(graph(Samples.nodes().get(0)), TARGET));
  }

  @Test
  void portsKeepTheirOrderWhateverIsReadFirst() {
    Node first = input(INT8, 1);
    Node second = input(INT8, 2);
    Node joined = B.add(new Concat(0), second, first);
    Node tiled = B.add(new Tile(List.of(2)), joined);

    Graph read = roundTrip(Graph.of(List.of(first, second), List.of(tiled, joined)));

    assertThat(read.sources()).extracting(Node::type).containsExactly(first.type(), second.type());
    assertThat(read.results()).extracting(Node::op).containsExactly(tiled.op(), joined.op());
  }

  @Test
  void inputsConstantsAndRepeatsLeaveThroughIdentity() {
    Node x = input(INT8, 4);
    Node y = B.add(new Reverse(0), x);

    Graph read = roundTrip(Graph.of(List.of(x), List.of(y, y, x, constant(INT8, 2))));

    assertThat(read.results())
        .extracting(Node::op)
        .containsExactly(y.op(), new Identity(), new Identity(), new Identity());
  }

  @Test
  void namesAreUniqueAndCarryTheLayer() {
    Builder b = new Builder(new Origin("features.3", "", "", "flip", ""));
    Node twice = b.add(new Reverse(0), b.add(new Reverse(0), b.input("x", TensorType.of(INT8, 4))));

    assertThat(roundTrip(graph(twice)).nodes())
        .extracting(node -> node.origin().name())
        .containsExactly("features.3/x_0", "features.3/reverse_1", "features.3/reverse_2");
  }

  @Test
  void quantizationIsLeftOut() {
    Node x = B.input("x", TensorType.of(INT8, 4).quantized(INT8, Quantization.of(0.5, 3)));
    Node padded = Formulas.pad(B, x, List.of(1), List.of(0), 3);

    assertThat(roundTrip(graph(padded)).results().get(0).type()).isEqualTo(TensorType.of(INT8, 5));
  }

  @Test
  void whatTosaLacksIsRefusedByLayer() {
    Node cast = B.add(new Cast(INT32), input(INT8, 4));
    Node wide = B.add(new Reverse(0), input(INT64, 4));

    assertThatThrownBy(() -> TosaWriter.write(graph(cast), TARGET))
        .isInstanceOf(TosailException.class)
        .hasMessageStartingWith("sample: cast cannot be written as TOSA");
    assertThatThrownBy(() -> TosaWriter.write(graph(wide), TARGET))
        .hasMessageContaining("TOSA has no int64");
  }

  private static Graph roundTrip(Graph graph) {
    return TosaReader.read("sample.tosa", TosaWriter.write(graph, TARGET));
  }
}
