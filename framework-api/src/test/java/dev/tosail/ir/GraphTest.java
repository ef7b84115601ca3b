package dev.tosail.ir;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class GraphTest {
  private static final Builder B = new Builder(Origin.UNKNOWN);
  private static final TensorType FLOATS = TensorType.of(DType.FLOAT32, 2);

  @Test
  void aQuantizedNodeRoundsTheValuesOfItsOperands() {
    Node x = B.input("x", FLOATS.quantized(DType.INT8, Quantization.of(1, 10)));
    Graph graph =
        Graph.of(
            List.of(x),
            List.of(B.quantize(x, FLOATS.quantized(DType.INT16, Quantization.of(0.5, 0)))));
    assertThat(graph.evaluate(List.of(Tensor.ofInts(x.type(), 11, 7))).get(0).longs())
        .containsExactly(2, -6);
  }

  @Test
  void anIllTypedNodeCannotBeMade() {
    Node x = B.input("x", FLOATS);
    assertThatThrownBy(
            () ->
                new Node(
                    Conversion.DEQUANTIZE,
                    List.of(x),
                    List.of(TensorType.of(DType.FLOAT32, 3)),
                    Origin.UNKNOWN))
        .hasMessageContaining("dequantize gives");
    assertThatThrownBy(() -> B.add(Conversion.DEQUANTIZE, x, x))
        .hasMessageContaining("dequantize cannot take");
  }

  @Test
  void readsOnlyTheInputsThatItDeclares() {
    assertThatThrownBy(() -> Graph.of(List.of(), List.of(B.input("x", FLOATS))))
        .hasMessageContaining("not among the graph's inputs");
  }

  @Test
  void ordersALongChainWithoutRecursion() {
    List<Node> chain = new ArrayList<>(List.of(B.input("x", FLOATS)));
    for (int i = 0; i < 50_000; i++) {
      chain.add(B.add(Conversion.DEQUANTIZE, chain.get(i)));
    }
    assertThat(Graph.of(chain.subList(0, 1), List.of(chain.get(50_000), chain.get(7))).nodes())
        .isEqualTo(chain);
  }

  @Test
  void knowsItsResultsAndWhatDependsOnItsInputs() {
    Node x = B.input("x", FLOATS);
    Node fixed = B.add(Conversion.DEQUANTIZE, B.constant(Tensor.filled(FLOATS, 1)));
    Node computed = fixed.withInputs(List.of(x));
    Graph graph = Graph.of(List.of(x), List.of(fixed, computed));
    assertThat(graph.nodes()).filteredOn(graph::isResult).containsExactly(fixed, computed);
    assertThat(graph.nodes()).filteredOn(Node::dependsOnInput).containsExactly(x, computed);
  }

  @Test
  void severalResultsAreReadOneByOne() {
    Node x = B.input("x", FLOATS);
    Node call =
        B.add(
            new Region(Graph.of(List.of(x), List.of(x, B.constant(Tensor.filled(FLOATS, 4))))), x);
    assertThat(
            Graph.of(List.of(x), B.results(call))
                .evaluate(List.of(Tensor.filled(FLOATS, 1)))
                .get(1)
                .floats())
        .containsExactly(4, 4);
    assertThatThrownBy(() -> B.add(Conversion.DEQUANTIZE, call))
        .hasMessageContaining("several results");
  }
}
