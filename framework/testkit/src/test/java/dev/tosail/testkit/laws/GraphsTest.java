package dev.tosail.testkit.laws;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tosail.ir.Graph;
import dev.tosail.ir.Node;
import dev.tosail.ops.Binary;
import dev.tosail.ops.Elementwise;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.GraphProperties;
import dev.tosail.ops.Reverse;
import dev.tosail.ops.Transpose;
import dev.tosail.ops.tosa.Clz;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

class GraphsTest {
  private static List<Specimen> draw(Graphs graphs, long seed) {
    List<Specimen> drawn = new ArrayList<>();
    Random random = new Random(seed);
    while (drawn.size() < 60) {
      drawn.add(graphs.specimens().generator(1).next(random).value());
    }
    return drawn;
  }

  @Provide
  Arbitrary<Specimen> specimens() {
    return Graphs.all().specimens();
  }

  @Property(seed = "1", tries = 60)
  void theTextParsesBackWithTheInputs(@ForAll("specimens") Specimen specimen) {
    assertThat(Specimen.parse(specimen.toString())).hasToString(specimen.toString());
  }

  @Example
  void eachKindHasTheShapesThatBreakPasses() {
    for (Graphs graphs : List.of(Graphs.floats(), Graphs.quantized(), Graphs.tosa())) {
      List<Graph> drawn = draw(graphs, 0).stream().map(Specimen::graph).toList();
      assertThat(drawn).as("several outputs").anyMatch(graph -> graph.outputs().size() > 1);
      assertThat(drawn)
          .as("fan-out")
          .anyMatch(graph -> isShared(graph, node -> !node.inputs().isEmpty()));
      assertThat(drawn)
          .as("a shared constant")
          .anyMatch(graph -> isShared(graph, node -> node.constant().isPresent()));
      assertThat(drawn)
          .as("many transposes")
          .anyMatch(
              graph ->
                  graph.nodes().stream().filter(node -> node.op() instanceof Transpose).count()
                      > 4);
      assertThat(drawn.stream().flatMap(graph -> graph.nodes().stream()))
          .as("a broadcast")
          .anyMatch(
              node ->
                  node.op() instanceof Elementwise
                      && node.inputs().stream().anyMatch(in -> !in.shape().equals(node.shape())));
    }
  }

  private static boolean isShared(Graph graph, Predicate<Node> kind) {
    return graph.nodes().stream()
        .filter(kind)
        .anyMatch(node -> Set.copyOf(graph.readers(node)).size() > 1);
  }

  @Example
  void eachKindHasItsProperty() {
    assertThat(draw(Graphs.tosa(), 0))
        .allMatch(one -> GraphProperties.TOSA_ONLY.violations(one.graph()).isEmpty());
    assertThat(draw(Graphs.quantized(), 0))
        .allMatch(one -> GraphProperties.QUANTIZATION_FOLDED.violations(one.graph()).isEmpty());
    assertThat(draw(Graphs.explicitlyQuantized(), 0))
        .anyMatch(one -> !GraphProperties.QUANTIZATION_FOLDED.violations(one.graph()).isEmpty());
  }

  @Example
  void theSeedDecidesTheGraphs() {
    // Steps of another identity, so that nothing comes from the cache.
    Function<Long, String> text =
        seed ->
            draw(Graphs.all().with(d -> d.add(new Reverse(0), d.operand(seed.intValue()))), seed)
                .toString();
    assertThat(text.apply(3L)).isEqualTo(text.apply(3L)).isNotEqualTo(text.apply(4L));
  }

  @Example
  void aStepThatDoesNotFitIsLeftOut() {
    Step overflowing = d -> Formulas.binary(d.builder(), Binary.DIVIDE, d.operand(), 0);
    Step illTyped = d -> d.add(new Clz(), d.operand());
    assertThat(draw(Graphs.floats().only(overflowing, illTyped), 0))
        .allMatch(one -> one.operators().isEmpty());
  }
}
