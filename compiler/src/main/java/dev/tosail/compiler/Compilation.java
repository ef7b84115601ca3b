package dev.tosail.compiler;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.tosail.internal.core.ExternalTools;
import dev.tosail.internal.core.NpzSamples;
import dev.tosail.internal.core.PassRunner;
import dev.tosail.internal.core.Pipeline;
import dev.tosail.internal.core.PluginRegistry;
import dev.tosail.internal.core.Samples;
import dev.tosail.internal.core.Transformation;
import dev.tosail.internal.partition.Partition;
import dev.tosail.internal.pte.PteWriter;
import dev.tosail.internal.torch.ExportedModel;
import dev.tosail.internal.torch.Pt2Reader;
import dev.tosail.ir.Conversion;
import dev.tosail.ir.DType;
import dev.tosail.ir.Delegate;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Node;
import dev.tosail.ir.Region;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.View;
import dev.tosail.ops.Cast;
import dev.tosail.spi.Diagnostic;
import dev.tosail.spi.OperatorLibrary;
import dev.tosail.spi.Phase;
import dev.tosail.spi.TosailException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;

/** One compile, from the archive to the program. */
final class Compilation {
  private final PluginRegistry registry;
  private final Pipeline pipeline;
  private final CompileOptions options;
  private final Journal journal;

  Compilation(PluginRegistry registry, Pipeline pipeline, CompileOptions options) {
    this.registry = registry;
    this.pipeline = pipeline;
    this.options = options;
    this.journal =
        new Journal(
            options.listener(), options.dumps().map(request -> new DumpWriter(request, pipeline)));
  }

  CompiledProgram run(Path file) {
    List<OperatorLibrary> libraries =
        pipeline.plugins(OperatorLibrary.class).stream()
            .map(library -> library.call((plugin, context) -> plugin))
            .toList();
    ExportedModel exported = journal.timed("import", () -> Pt2Reader.read(file, libraries));
    exported.notices().forEach(journal::report);
    ExportedModel model =
        options.inputLayout() == CompileOptions.InputLayout.CHANNELS_LAST
            ? Borders.channelsLast(exported)
            : exported;
    String stem = file.getFileName().toString().replaceFirst("(?<=.)\\.[^.]*$", "");
    if (options.calibration().isEmpty()) {
      return compile(
          stem,
          model.graph(),
          model.example().orElseGet(() -> SelfCheck.seededSample(model.graph())),
          () -> {
            throw new TosailException(
                file,
                "a float model needs calibration data for " + pipeline.target(),
                "Save some dozens of real samples with numpy.savez(\"calibration.npz\", "
                    + model.graph().inputs().stream()
                        .map(port -> port.name() + "=...")
                        .collect(joining(", "))
                    + "), stacked on a new first axis, and pass --calibration");
          });
    }
    try (NpzSamples samples =
        NpzSamples.open(options.calibration().get(), model.graph().inputs())) {
      return compile(stem, model.graph(), samples.get(0), () -> samples);
    }
  }

  private CompiledProgram compile(
      String stem, Graph imported, List<Tensor> sample, Supplier<Samples> samples) {
    PassRunner passes =
        new PassRunner(pipeline, new PassRunner.Settings(samples, options.verify(), journal));
    Transformation quantization = passes.run(List.of(Phase.PREPARE, Phase.QUANTIZE), imported);
    Graph quantized =
        options.io() == CompileOptions.Io.QUANTIZED
            ? Borders.quantized(quantization.result(), journal::report)
            : quantization.result();
    RegionCompiler regions =
        new RegionCompiler(
            pipeline,
            passes,
            registry.backendFor(options.target()),
            new ExternalTools(options.listener()::notice),
            journal);
    Map<Node, Diagnostic> refusals =
        journal.timed("support", () -> regions.support(samples).refusals(quantized));
    SelfCheck selfCheck = new SelfCheck(imported, quantization, sample);
    try (regions) {
      while (true) {
        Partition partition = new Partition(quantized, refusals.keySet());
        List<RegionCompiler.Job> jobs =
            partition.regions().stream().map(members -> regions.start(members, quantized)).toList();
        Partition.Assembly assembly =
            partition.assemble(jobs.stream().map(RegionCompiler.Job::call).toList());
        Transformation fallback = passes.run(List.of(Phase.FALLBACK), assembly.graph());
        // The back end is at work meanwhile.
        List<OutputAccuracy> accuracy =
            journal.timed("self-check", () -> selfCheck.run(assembly, jobs, fallback));
        if (jobs.stream().noneMatch(job -> job.refusal().isPresent())) {
          refusals.forEach(
              (node, reason) -> {
                if (!isBookkeeping(node)) {
                  journal.report(reason);
                }
              });
          accuracy.stream().flatMap(output -> output.warning().stream()).forEach(journal::report);
          return journal.timed("write", () -> assemble(stem, fallback.result(), jobs, accuracy));
        }
        jobs.stream()
            .filter(job -> job.refusal().isPresent())
            .forEach(job -> regions.blame(job, quantized, refusals::put));
      }
    }
  }

  /**
   * Whether a node on the CPU is no layer of the user's: a view, or a conversion to or from a type
   * that only the CPU has.
   */
  private static boolean isBookkeeping(Node node) {
    boolean narrowsOrWidens =
        node.op() instanceof Cast
            && Set.of(DType.INT32, DType.INT64)
                .containsAll(List.of(node.type().dtype(), node.input(0).type().dtype()));
    return node.op() instanceof View || node.op() instanceof Conversion || narrowsOrWidens;
  }

  private CompiledProgram assemble(
      String stem, Graph graph, List<RegionCompiler.Job> jobs, List<OutputAccuracy> accuracy) {
    Map<Graph, RegionCompiler.Output> byBody = new HashMap<>();
    jobs.forEach(job -> job.call().body().ifPresent(body -> byBody.put(body, job.output())));
    Map<Node, Delegate> delegates = new HashMap<>();
    List<RegionCompiler.Output> outputs = new ArrayList<>();
    for (Node node : graph.nodes()) {
      if (node.op() instanceof Region region) {
        RegionCompiler.Output output = requireNonNull(byBody.get(region.body()));
        outputs.add(output);
        delegates.put(node, output.compiled().delegate());
      }
    }
    return new CompiledProgram(
        stem,
        PteWriter.write(graph, delegates, Borders.scalesAndZeroPoints(graph)),
        outputs,
        accuracy,
        journal.diagnostics());
  }
}
