package dev.tosail.internal.cli;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.Splitter;
import dev.tosail.compiler.CompileOptions;
import dev.tosail.compiler.CompiledProgram;
import dev.tosail.compiler.Tosail;
import dev.tosail.ir.Shape;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;

@Command(
    name = "compile",
    description = "Compiles a model to a program for the ExecuTorch runtime.",
    sortOptions = false,
    abbreviateSynopsis = true)
final class CompileCommand extends Subcommand {
  private static final Pattern SHAPE = Pattern.compile("([^=]+)=([1-9]\\d*(?:x[1-9]\\d*)*)");

  @Parameters(paramLabel = "MODEL.pt2", description = "A model that torch.export.save wrote.")
  Path model = Path.of("");

  @Mixin PipelineOptions pipeline = new PipelineOptions();

  @Option(
      names = "--output",
      required = true,
      paramLabel = "DIR",
      description = "Where to write the .pte, and a .tosa for each delegate.")
  Path output = Path.of("");

  @Option(
      names = "--calibration",
      paramLabel = "FILE.npz",
      description =
          "Typical inputs: an array for each, under its name, with a leading sample axis.")
  @Nullable Path calibration;

  @Option(
      names = "--shape",
      paramLabel = "NAME=1x3x224x224",
      description = "Pins an input's dynamic axes. The default is the example's shape.")
  List<String> shapes = new ArrayList<>();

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
            .applyTo(pipeline.toOptions(this))
            .withVerification(verify)
            .withTosaDebug(choose("--tosa-debug", tosaDebug, CompileOptions.TosaDebug.values()))
            .withIo(choose("--io", io, CompileOptions.Io.values()))
            .withInputLayout(
                choose("--input-layout", inputLayout, CompileOptions.InputLayout.values()));
    if (calibration != null) {
      options = options.withCalibration(calibration);
    }
    for (String shape : shapes) {
      options = withShape(options, shape);
    }
    if (!dumpAfter.isEmpty()) {
      options = options.withDumps(dumpAfter, output.resolve("ir"));
    }
    try (Progress progress = new Progress(err, Boolean.getBoolean("tosail.terminal"))) {
      CompiledProgram program = tosail.compile(model, options.withListener(progress));
      Path written = program.writeTo(output);
      Summary.printDiagnostics(program.diagnostics(), err);
      if (timings) {
        Summary.printTimings(progress.timings(), out);
      }
      Summary.print(program, written, out);
    }
  }

  private CompileOptions withShape(CompileOptions options, String given) {
    Matcher parts = SHAPE.matcher(given);
    try {
      checkArgument(parts.matches());
      return options.withShape(
          parts.group(1),
          new Shape(Splitter.on('x').splitToStream(parts.group(2)).map(Integer::valueOf).toList()));
    } catch (IllegalArgumentException | ArithmeticException e) {
      throw new ParameterException(
          spec.commandLine(),
          "--shape must be an input's name and sizes, as in x=1x3x224x224, not '" + given + "'",
          e);
    }
  }
}
