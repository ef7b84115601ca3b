package dev.tosail.testkit.laws;

import dev.tosail.internal.testkit.laws.CheckTrial;
import dev.tosail.internal.testkit.laws.Search;
import dev.tosail.spi.OperatorSupportCheck;
import net.jqwik.api.Example;

/**
 * What every support check must do. A test class that implements this inherits one test for each
 * law.
 */
public interface SupportCheckLaws extends Laws {
  /** The check under test. */
  OperatorSupportCheck check();

  /** By default all kinds, since a check is asked about a node before and after it is lowered. */
  @Override
  default Graphs graphs() {
    return Graphs.all();
  }

  /**
   * The check vetoes a node of some graph, so that the other laws say something. Prints how many.
   */
  @Example
  default void fires() {
    Search.of(this).requireSome(check().id(), "vetoed in", new CheckTrial(this)::vetoesSome);
  }

  /** The check lets all operators of some graph pass. Prints how many. */
  @Example
  default void letsOthersPass() {
    Search.of(this).requireSome(check().id(), "let pass", new CheckTrial(this)::passesAll);
  }

  /** It answers for any node. A veto is a refusal with the node's origin, a reason and a remedy. */
  @Example
  default void explainsItself() {
    Search.of(this)
        .check(check().id(), "explain itself", new CheckTrial(this)::requireExplanations);
  }

  /** A copy of the graph gets the same answers, though asked in the opposite order. */
  @Example
  default void givesSameAnswerTwice() {
    Search.of(this)
        .check(
            check().id(), "give the same answer twice", new CheckTrial(this)::requireSameAnswers);
  }
}
