package dev.tosail.internal.testkit.laws;

import static dev.tosail.internal.testkit.laws.Search.require;

import dev.tosail.ir.Node;
import dev.tosail.ir.Result;
import dev.tosail.spi.Diagnostic;
import dev.tosail.spi.OperatorSupportCheck;
import dev.tosail.spi.PluginContext;
import dev.tosail.testkit.laws.Specimen;
import dev.tosail.testkit.laws.SupportCheckLaws;
import java.util.Optional;
import java.util.stream.Stream;

/** What the laws ask of a support check. */
public final class CheckTrial {
  private final OperatorSupportCheck check;
  private final PluginContext context;

  public CheckTrial(SupportCheckLaws laws) {
    this.check = laws.check();
    this.context = Installed.setup(laws, check).contextOf(check);
  }

  private Optional<Diagnostic> veto(Node node) {
    return node.op() instanceof Result ? Optional.empty() : check.veto(node, context);
  }

  public boolean vetoesSome(Specimen specimen) {
    return specimen.operators().stream().anyMatch(node -> veto(node).isPresent());
  }

  public boolean passesAll(Specimen specimen) {
    return !specimen.operators().isEmpty() && !vetoesSome(specimen);
  }

  public void requireExplanations(Specimen specimen) {
    specimen
        .operators()
        .forEach(node -> veto(node).ifPresent(veto -> requireExplanation(node, veto)));
  }

  private static void requireExplanation(Node node, Diagnostic veto) {
    require(
        veto.severity() == Diagnostic.Severity.REFUSAL && veto.origin().equals(node.origin()),
        "its veto of %s is not a Diagnostic.refusal of that node",
        node);
    require(
        Stream.of(veto.reason(), veto.remedy())
            .noneMatch(text -> text.isBlank() || text.endsWith(".")),
        "its veto of %s needs a reason and a remedy, each without a full stop: %s",
        node,
        veto);
  }

  public void requireSameAnswers(Specimen specimen) {
    Answers.requireRepeated(specimen, this::veto);
  }
}
