package dev.tosail.internal.cli;

import dev.tosail.compiler.CompileOptions;
import dev.tosail.compiler.CompiledProgram;
import dev.tosail.compiler.Tosail;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "compile",
    description = "Compiles a model to a program for the ExecuTorch runtime.",
    sortOptions = false,
    abbreviateSynopsis = true)
final class CompileCommand extends Subcommand {

  @Mixin PipelineOptions pipeline = new PipelineOptions();

  @Option(
      names = "--output",
      required = true,
      paramLabel = "DIR",
      description = "Where to write the .pte, and a .tosa for each delegate.")
  Path output = Path.of("");

  @Mixin ModelOptions model = new ModelOptions();

  @Option(
      names = "--test",
      paramLabel = "FILE.npz",
      description = "Measures the accuracy on these inputs, as evaluate does.")
  @Nullable Path test;

  @Option(
      names = "--io",
      paramLabel = "float|quantized",
      description = "How inputs and outputs are held. The default is float.")
  String io = "float";

  @Option(
      names = "--input-layout",
      paramLabel = "model|channels-last",
      description = "How inputs of rank 4 lie in memory. The default is as exported.")
  String inputLayout = "model";

  @Mixin BackendOptions backend = new BackendOptions();

  @Option(
      names = "--dump-after",
      paramLabel = "ID|all",
      split = ",",
      description = "Writes the graph after a pass into DIR/ir, as IR text.")
  Set<String> dumpAfter = new LinkedHashSet<>();

  @Option(
      names = "--tosa-debug",
      paramLabel = "json|embedded",
      description = "Records each TOSA operator's origin, beside the .tosa or in it.")
  String tosaDebug = "off";

  @Option(names = "--verify", description = "Verifies the graph and the contracts after each pass.")
  boolean verify;

  @Option(names = "--timings", description = "Shows how long each step took.")
  boolean timings;

  @Override
  void run(Tosail tosail, PrintWriter out, PrintWriter err) {
    CompileOptions options =
        backend
            .applyTo(model.applyTo(pipeline.toOptions(this), this))
            .withVerification(verify)
            .withTosaDebug(choose("--tosa-debug", tosaDebug, CompileOptions.TosaDebug.values()))
            .withIo(choose("--io", io, CompileOptions.Io.values()))
            .withInputLayout(
                choose("--input-layout", inputLayout, CompileOptions.InputLayout.values()));
    if (test != null) {
      options = options.withTest(test);
    }
    if (!dumpAfter.isEmpty()) {
      options = options.withDumps(dumpAfter, output.resolve("ir"));
    }
    try (Progress progress = new Progress(err, Boolean.getBoolean("tosail.terminal"))) {
      CompiledProgram program = tosail.compile(model.file, options.withListener(progress));
      Path written = program.writeTo(output);
      Summary.printDiagnostics(program.diagnostics(), err);
      if (timings) {
        Summary.printTimings(progress.timings(), out);
      }
      Summary.print(program, written, out);
      if (test != null) {
        AccuracyTables.print(program.evaluation(), /* allLayers= */ false, out);
      }
    }
  }
}
