package dev.tosail.internal.compiler;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableMap;
import com.google.common.util.concurrent.MoreExecutors;
import dev.tosail.internal.core.Background;
import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Node;
import dev.tosail.ir.Origin;
import dev.tosail.ir.Region;
import dev.tosail.ir.Result;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Window;
import dev.tosail.ops.tosa.MaxPool2d;
import dev.tosail.spi.Backend;
import dev.tosail.spi.Diagnostic;
import dev.tosail.spi.Extension;
import dev.tosail.spi.Target;
import dev.tosail.spi.Tools;
import dev.tosail.spi.TosailException;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ForkJoinPool;
import java.util.function.BiConsumer;
import java.util.function.Supplier;

/** Takes lowered regions through the back end, and finds the node at fault when it refuses one. */
final class RegionCompiler implements AutoCloseable {
  private static final Duration SHUTDOWN_WAIT = Duration.ofSeconds(10);

  /** A TOSA file that the back end is working on. */
  private record Pending(TosaFile tosa, CompletableFuture<Backend.Outcome> future) {
    Backend.Outcome outcome() {
      return Background.await(future);
    }
  }

  private final Target target;
  private final Extension<Backend> backend;
  private final TosaFile.Origins origins;
  private final Tools tools;
  private final Journal journal;
  private final ExecutorService workers = new ForkJoinPool();
  private final Map<Graph, Pending> byBody = new HashMap<>();

  /** A retry leaves most regions as they were. */
  private final Map<byte[], CompletableFuture<Backend.Outcome>> byContents =
      new TreeMap<>(Arrays::compare);

  RegionCompiler(
      Target target,
      Extension<Backend> backend,
      TosaFile.Origins origins,
      Tools tools,
      Journal journal) {
    this.target = target;
    this.backend = backend;
    this.origins = origins;
    this.tools = tools;
    this.journal = journal;
  }

  /**
   * A thread for each core, of which each run of the back end takes one. So other work that runs
   * here, and the kernels that it calls, leave the back end its cores.
   */
  Executor workers() {
    return workers;
  }

  /**
   * Leaves the back end working on a region, unless it is already, or nothing is left to compute.
   */
  void start(LoweredRegion region) {
    region.call().body().ifPresent(body -> byBody.computeIfAbsent(body, this::submit));
  }

  /** Waits for the back end, and tells why it refused a region that was started, if it did. */
  Optional<String> refusal(LoweredRegion region) {
    return region.call().body().flatMap(body -> refusal(requireNonNull(byBody.get(body))));
  }

  private static Optional<String> refusal(Pending work) {
    return work.outcome() instanceof Backend.Refused refused
        ? Optional.of(refused.reason())
        : Optional.empty();
  }

  /** What the back end made of each region that a program calls, all of which it has accepted. */
  Map<Node, CompiledRegion> results(Graph program) {
    ImmutableMap.Builder<Node, CompiledRegion> results = ImmutableMap.builder();
    for (Node node : program.allNodes()) {
      if (node.op() instanceof Region region) {
        Pending work = requireNonNull(byBody.get(region.body()));
        results.put(node, new CompiledRegion(work.tosa(), (Backend.Compiled) work.outcome()));
      }
    }
    return results.buildOrThrow();
  }

  private Pending submit(Graph body) {
    TosaFile tosa = journal.timed("serialize", () -> TosaFile.of(body, target, origins));
    Supplier<Backend.Outcome> work =
        () -> backend.call((plugin, context) -> plugin.compile(tosa.bytes(), body, context, tools));
    return new Pending(
        tosa,
        byContents.computeIfAbsent(
            tosa.bytes(),
            unused ->
                CompletableFuture.supplyAsync(() -> journal.timed(backend.id(), work), workers)));
  }

  /**
   * Bisects for the shortest start of a refused region that is still refused. Its last node goes to
   * the CPU.
   */
  void blame(
      LoweredRegion refused, RegionLowering lowering, BiConsumer<Node, Diagnostic> refusals) {
    requireWorkingBackend();
    List<Node> members =
        refused.members().stream().filter(node -> !(node.op() instanceof Result)).toList();
    String reason = refusal(refused).orElseThrow();
    int accepted = 0;
    int rejected = members.size();
    while (rejected - accepted > 1) {
      int length = (accepted + rejected) / 2;
      Set<Node> kept = Set.copyOf(members.subList(0, length));
      List<Node> part =
          refused.members().stream()
              .filter(node -> kept.contains(node.op() instanceof Result ? node.input(0) : node))
              .toList();
      Optional<String> refusal =
          lowering.lower(part).call().body().map(this::submit).flatMap(RegionCompiler::refusal);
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
          target,
          "the back end refuses even a single pool: " + refused.reason(),
          "Check the back end's options, and the installation of the program that it runs");
    }
  }

  /** Stops whatever still runs, as it does when the self-check has failed. */
  @Override
  public void close() {
    workers.shutdownNow();
    MoreExecutors.shutdownAndAwaitTermination(workers, SHUTDOWN_WAIT);
  }
}
