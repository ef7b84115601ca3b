package dev.tosail.internal.core;

import dev.tosail.ir.Graph;
import dev.tosail.ir.Node;
import dev.tosail.ir.Tensor;
import dev.tosail.spi.Diagnostic;
import dev.tosail.spi.Extension;
import dev.tosail.spi.Option;
import dev.tosail.spi.Pass;
import dev.tosail.spi.PassContext;
import dev.tosail.spi.Plugin;
import dev.tosail.spi.Rule;
import dev.tosail.spi.Target;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.BiConsumer;

/** One run of one pass: the context that it gets, and the sweeps that it makes. */
final class PassRun implements PassContext {
  private final Configured pass;
  private final List<Configured> plugins;
  private final PassRunner.Settings settings;
  private final List<Sweep> sweeps = Collections.synchronizedList(new ArrayList<>());

  PassRun(Configured pass, List<Configured> plugins, PassRunner.Settings settings) {
    this.pass = pass;
    this.plugins = plugins;
    this.settings = settings;
  }

  /** Runs the pass, and blames it if it fails or if its result is unsound. */
  Graph run(Graph graph) {
    return pass.provider()
        .blaming(
            () -> {
              Graph result = ((Pass) pass.provider().plugin()).run(graph, this);
              if (result == null) {
                throw new PluginFault("it returned no graph");
              }
              if (result != graph) {
                refuse("it changed the signature", Verifier.signatureChanges(graph, result));
                if (settings.verify()) {
                  refuse("it returned an invalid graph", Verifier.flaws(result));
                }
              }
              return result;
            });
  }

  private static void refuse(String what, List<String> findings) {
    if (!findings.isEmpty()) {
      throw new PluginFault(what + ": " + String.join("; ", findings));
    }
  }

  /** All sweeps so far, including those whose results the pass threw away. */
  List<Sweep> sweeps() {
    return List.copyOf(sweeps);
  }

  @Override
  public Graph rewrite(Graph graph, List<Rule> rules) {
    return Rewriter.rewrite(graph, List.copyOf(rules), sweeps::add);
  }

  @Override
  public Graph rebuild(Graph graph, Mapper mapper) {
    return Rewriter.rebuild(graph, mapper, sweeps::add);
  }

  @Override
  public void observe(Graph graph, BiConsumer<Node, Tensor> observer) {
    new Observation(graph, settings.samples().get(), observer, settings.listener()).run();
  }

  @Override
  public void report(Diagnostic diagnostic) {
    settings.listener().report(diagnostic);
  }

  @Override
  public <P extends Plugin> List<Extension<P>> plugins(Class<P> kind) {
    return Configured.extensions(plugins, kind);
  }

  @Override
  public Target target() {
    return pass.target();
  }

  @Override
  public <T> T option(Option<T> option) {
    return pass.option(option);
  }
}
