package dev.tosail.compiler;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Throwables;
import com.google.common.hash.HashCode;
import com.google.common.hash.Hashing;
import com.google.common.util.concurrent.MoreExecutors;
import dev.tosail.internal.core.PassRunner;
import dev.tosail.internal.core.Pipeline;
import dev.tosail.internal.core.Samples;
import dev.tosail.internal.core.Transformation;
import dev.tosail.internal.partition.Cutout;
import dev.tosail.internal.partition.RegionCall;
import dev.tosail.internal.partition.Support;
import dev.tosail.internal.tosa.TosaWriter;
import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Node;
import dev.tosail.ir.Origin;
import dev.tosail.ir.Result;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.GraphProperties;
import dev.tosail.ops.Window;
import dev.tosail.ops.tosa.MaxPool2d;
import dev.tosail.ops.tosa.TosaOp;
import dev.tosail.spi.Backend;
import dev.tosail.spi.Diagnostic;
import dev.tosail.spi.Extension;
import dev.tosail.spi.OperatorSupportCheck;
import dev.tosail.spi.Phase;
import dev.tosail.spi.Tools;
import dev.tosail.spi.TosailException;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.BiConsumer;
import java.util.function.Supplier;

/**
 * Takes regions through their passes and the back end, and finds the node at fault when the back
 * end refuses one.
 */
final class RegionCompiler implements AutoCloseable {
  private static final List<Phase> PHASES =
      Arrays.stream(Phase.values()).filter(Phase::isPerRegion).toList();
  private static final List<Phase> DRY_RUN = List.of(Phase.LOWER, Phase.LEGALIZE);
  private static final Duration SHUTDOWN_WAIT = Duration.ofSeconds(10);

  /** A TOSA file and what the back end made of it. */
  record Output(byte[] tosa, Backend.Compiled compiled) {}

  /** A TOSA file that the back end is working on. */
  private record Pending(byte[] tosa, CompletableFuture<Backend.Outcome> future) {
    Backend.Outcome outcome() {
      try {
        return future.join();
      } catch (CompletionException e) {
        Throwables.throwIfUnchecked(requireNonNull(e.getCause()));
        throw e;
      }
    }
  }

  /** A region whose passes have run. It has nothing pending if nothing was left to compute. */
  record Job(
      List<Node> members,
      Cutout cutout,
      Transformation lowering,
      RegionCall call,
      Optional<Pending> pending) {
    /** Waits for the back end. */
    Optional<String> refusal() {
      return pending.map(
          work -> work.outcome() instanceof Backend.Refused refused ? refused.reason() : null);
    }

    Output output() {
      return new Output(
          pending.orElseThrow().tosa(), (Backend.Compiled) pending.orElseThrow().outcome());
    }
  }

  private final Pipeline pipeline;
  private final PassRunner passes;
  private final Extension<Backend> backend;
  private final Tools tools;
  private final Journal journal;
  private final ExecutorService workers =
      Executors.newFixedThreadPool(Runtime.getRuntime().availableProcessors());

  /** A retry leaves most regions as they were. */
  private final Map<HashCode, Pending> submitted = new HashMap<>();

  RegionCompiler(
      Pipeline pipeline, PassRunner passes, Backend backend, Tools tools, Journal journal) {
    this.pipeline = pipeline;
    this.passes = passes;
    this.backend =
        pipeline.plugins(Backend.class).stream()
            .filter(enabled -> enabled.id().equals(backend.id()))
            .findFirst()
            .orElseThrow(
                () ->
                    new TosailException(
                        pipeline.target(),
                        "its back end '" + backend.id() + "' is disabled",
                        "Remove it from 'disable' in the descriptor"));
    this.tools = tools;
    this.journal = journal;
  }

  Support support(Supplier<Samples> samples) {
    Support.Lowering dryRun =
        (graph, reports) ->
            new PassRunner(
                    pipeline,
                    new PassRunner.Settings(
                        samples,
                        false,
                        new PassRunner.Listener() {
                          @Override
                          public void report(Diagnostic diagnostic) {
                            reports.accept(diagnostic);
                          }
                        }))
                .run(DRY_RUN, graph)
                .result();
    return new Support(
        pipeline.plugins(OperatorSupportCheck.class), dryRun, op -> op instanceof TosaOp);
  }

  /** Runs a region's passes, and leaves the back end working on it. */
  Job start(List<Node> members, Graph graph) {
    Cutout cutout = Cutout.of(members, graph);
    Transformation lowering = passes.run(PHASES, cutout.body());
    GraphProperties.TOSA_ONLY.violations(lowering.result()).stream()
        .findFirst()
        .ifPresent(
            left -> {
              throw new TosailException(
                  left.origin(),
                  left.reason() + ", yet is in a region after its passes",
                  "Compile with --verify to find the pass at fault");
            });
    RegionCall call = new RegionCall(cutout, lowering.result());
    return new Job(members, cutout, lowering, call, call.body().map(this::submit));
  }

  private Pending submit(Graph body) {
    byte[] tosa = journal.timed("serialize", () -> TosaWriter.write(body, pipeline.target()));
    return submitted.computeIfAbsent(
        Hashing.murmur3_128().hashBytes(tosa),
        unused ->
            new Pending(
                tosa,
                CompletableFuture.supplyAsync(
                    () ->
                        journal.timed(
                            backend.id(),
                            () ->
                                backend.call(
                                    (plugin, context) ->
                                        plugin.compile(tosa, body, context, tools))),
                    workers)));
  }

  /**
   * Bisects for the shortest start of a refused region that is still refused. Its last node goes to
   * the CPU.
   */
  void blame(Job refused, Graph graph, BiConsumer<Node, Diagnostic> refusals) {
    requireWorkingBackend();
    List<Node> members =
        refused.members().stream().filter(node -> !(node.op() instanceof Result)).toList();
    String reason = refused.refusal().orElseThrow();
    int accepted = 0;
    int rejected = members.size();
    while (rejected - accepted > 1) {
      int length = (accepted + rejected) / 2;
      Set<Node> kept = Set.copyOf(members.subList(0, length));
      Optional<String> refusal =
          start(
                  refused.members().stream()
                      .filter(
                          node -> kept.contains(node.op() instanceof Result ? node.input(0) : node))
                      .toList(),
                  graph)
              .refusal();
      if (refusal.isPresent()) {
        rejected = length;
        reason = refusal.get();
      } else {
        accepted = length;
      }
    }
    Node culprit = members.get(rejected - 1);
    refusals.accept(
        culprit,
        Diagnostic.refusal(
            culprit,
            "the back end refused it: " + reason,
            "Change this layer's sizes, or use other operators"));
  }

  /**
   * A back end that refuses everything is broken, and moving the whole model to the CPU would hide
   * that.
   */
  private void requireWorkingBackend() {
    Builder b = new Builder(Origin.UNKNOWN);
    Node input = b.input("input", TensorType.of(DType.INT8, 1, 4, 4, 8));
    if (submit(Graph.of(List.of(input), List.of(b.add(new MaxPool2d(Window.of(2, 2)), input))))
            .outcome()
        instanceof Backend.Refused refused) {
      throw new TosailException(
          pipeline.target(),
          "the back end refuses even a single pool: " + refused.reason(),
          "Check the installation of the program that it runs");
    }
  }

  /** Stops whatever still runs, as it does when the self-check has failed. */
  @Override
  public void close() {
    workers.shutdownNow();
    MoreExecutors.shutdownAndAwaitTermination(workers, SHUTDOWN_WAIT);
  }
}
