package dev.tosail.internal.testkit.laws;

import dev.tosail.ir.Node;
import dev.tosail.testkit.laws.Specimen;
import java.util.List;
import java.util.function.Function;

/** Shows whether a plugin that is asked about nodes keeps state, or depends on their identity. */
final class Answers {
  private Answers() {}

  static <A> void requireRepeated(Specimen specimen, Function<Node, A> question) {
    List<Node> nodes = specimen.operators();
    List<A> answers = nodes.stream().map(question).toList();
    List<Node> copies =
        new Specimen(Rebuilding.copy(specimen.graph()), specimen.inputs()).operators();
    for (int i = nodes.size() - 1; i >= 0; i--) {
      A again = question.apply(copies.get(i));
      Search.require(
          answers.get(i).equals(again),
          "for %s it said %s and then %s",
          nodes.get(i),
          answers.get(i),
          again);
    }
  }
}
