package dev.tosail.compiler;

import static java.util.stream.Collectors.joining;

import dev.tosail.internal.compiler.Compilation;
import dev.tosail.internal.compiler.Compiled;
import dev.tosail.internal.compiler.DumpWriter;
import dev.tosail.internal.compiler.Examples;
import dev.tosail.internal.compiler.Journal;
import dev.tosail.internal.compiler.TosaFile;
import dev.tosail.internal.compiler.WholeGraph;
import dev.tosail.internal.core.ExternalTools;
import dev.tosail.internal.core.NpzSamples;
import dev.tosail.internal.core.Pipeline;
import dev.tosail.internal.core.PluginRegistry;
import dev.tosail.internal.torch.ExportedModel;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Tensor;
import dev.tosail.spi.Phase;
import dev.tosail.spi.Target;
import dev.tosail.spi.TosailException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Random;

/** One compile, from the archive to the program. */
final class ArchiveCompilation {
  private final CompileOptions options;
  private final Target target;
  private final Journal journal;
  private final Compilation steps;

  ArchiveCompilation(PluginRegistry registry, Pipeline pipeline, CompileOptions options) {
    this.options = options;
    this.target = pipeline.target();
    this.journal =
        new Journal(
            new Progress(
                options.listener(),
                options
                    .dumps()
                    .map(dumps -> new DumpWriter(dumps.passIds(), dumps.folder(), pipeline))));
    this.steps =
        new Compilation(
            pipeline,
            registry.backendFor(options.target()),
            new Compilation.Settings(
                options.inputLayout() == CompileOptions.InputLayout.CHANNELS_LAST,
                options.io() == CompileOptions.Io.QUANTIZED,
                options.verify(),
                TosaFile.Origins.valueOf(options.tosaDebug().name())),
            new ExternalTools(options.listener()::notice),
            journal);
  }

  CompiledProgram run(Path file) {
    ExportedModel model = steps.read(file, options.shapes());
    Graph graph = model.graph();
    if (options.calibration().isEmpty()) {
      List<Tensor> sample = model.example().orElseGet(() -> Examples.seeded(graph, new Random(0)));
      return compile(
          file,
          new WholeGraph(
              graph,
              sample,
              () -> {
                throw uncalibrated(file, graph);
              }));
    }
    try (NpzSamples samples = NpzSamples.open(options.calibration().get(), graph.inputs())) {
      return compile(file, new WholeGraph(graph, samples.get(0), () -> samples));
    }
  }

  private CompiledProgram compile(Path file, WholeGraph imported) {
    Compiled compiled =
        steps.lowerAndCompile(steps.partition(steps.quantize(steps.prepare(imported))));
    String stem = file.getFileName().toString().replaceFirst("(?<=.)\\.[^.]*$", "");
    return new CompiledProgram(stem, steps.assemble(compiled), compiled, journal.diagnostics());
  }

  private TosailException uncalibrated(Path file, Graph graph) {
    return new TosailException(
        file,
        "a float model needs calibration data for " + target,
        "Save some dozens of real samples with numpy.savez(\"calibration.npz\", "
            + graph.inputs().stream().map(port -> port.name() + "=...").collect(joining(", "))
            + "), stacked on a new first axis, and pass --calibration");
  }

  private record Progress(CompileListener listener, Optional<DumpWriter> dumps)
      implements Journal.Follower {
    @Override
    public void calibrating(int done, int total) {
      listener.calibrating(done, total);
    }

    @Override
    public void finished(String step, Duration took) {
      listener.finished(step, took);
    }

    @Override
    public void afterPass(Phase phase, String passId, Graph result) {
      dumps.ifPresent(writer -> writer.write(passId, result));
    }
  }
}
