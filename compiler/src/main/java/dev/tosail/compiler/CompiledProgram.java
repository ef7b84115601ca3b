package dev.tosail.compiler;

import dev.tosail.internal.compiler.Compiled;
import dev.tosail.internal.compiler.CompiledRegion;
import dev.tosail.internal.compiler.ProgramFiles;
import dev.tosail.internal.compiler.SavedProgram;
import dev.tosail.internal.pte.Program;
import dev.tosail.spi.Diagnostic;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A program for the ExecuTorch runtime, which has passed the self-check, and its figures. */
public final class CompiledProgram {
  private static final Pattern CONVERSION =
      Pattern.compile("quantized_decomposed::(de)?quantize_per_tensor\\..*|aten::_to_copy\\..*");

  private final String stem;
  private final Program program;
  private final List<CompiledRegion> regions;
  private final Evaluation evaluation;
  private final Optional<String> graph;
  private final List<Diagnostic> diagnostics;

  CompiledProgram(
      String stem,
      Program program,
      Compiled compiled,
      Evaluation evaluation,
      List<Diagnostic> reported) {
    this.stem = stem;
    this.program = program;
    this.regions = compiled.regions();
    this.evaluation = evaluation;
    this.graph = SavedProgram.print(compiled);
    this.diagnostics =
        Stream.concat(
                reported.stream(),
                evaluation.outputs().stream().flatMap(output -> output.warning().stream()))
            .toList();
  }

  /**
   * Writes {@code NAME.pte}, named after the model, and {@code NAME.0.tosa} and so on for the
   * delegates, each with a {@code NAME.0.origins.json} if that was asked for. {@code NAME.ir} ties
   * them together for {@link Tosail#run}. The files of an earlier compile of that name are
   * replaced, and only once the new ones are complete.
   *
   * @return the path of the program
   */
  public Path writeTo(Path folder) {
    ProgramFiles.write(folder, stem, program, regions, graph);
    return folder.resolve(stem + ".pte");
  }

  /** The {@code .pte} file's contents. */
  public byte[] bytes() {
    return program.bytes().clone();
  }

  /** How many times the program calls the accelerator. */
  public int delegates() {
    return regions.size();
  }

  /** The CPU kernel of each call, in order, without the conversions between types. */
  public List<String> cpuOperators() {
    return program.kernels().stream().filter(CONVERSION.asMatchPredicate().negate()).toList();
  }

  /** The kernels that firmware must link, conversions included, each once and sorted. */
  public List<String> kernels() {
    return program.kernels().stream().distinct().sorted().toList();
  }

  /**
   * The back end's estimate for all delegates together, if it makes one. The CPU's time is not in
   * it.
   */
  public OptionalLong cycles() {
    boolean known =
        !regions.isEmpty()
            && regions.stream().allMatch(region -> region.compiled().cycles().isPresent());
    return known
        ? OptionalLong.of(
            regions.stream().mapToLong(region -> region.compiled().cycles().orElseThrow()).sum())
        : OptionalLong.empty();
  }

  /**
   * The back end's estimates by layer, in the order in which the layers begin to run. A delegate
   * with a branch or a loop in it has none.
   */
  public List<LayerCost> layerCosts() {
    return LayerCost.of(regions);
  }

  /** The planned memory, plus the largest scratch memory of a delegate. */
  public long ramBytes() {
    return program.plannedBytes()
        + regions.stream().mapToLong(region -> region.compiled().scratchBytes()).max().orElse(0);
  }

  /** The size of the {@code .pte} file. */
  public long flashBytes() {
    return program.bytes().length;
  }

  /** For each output, how close it came to the float model's. */
  public List<OutputAccuracy> accuracy() {
    return evaluation.outputs();
  }

  /** The accuracy in detail: on the test data if there is any, else on the self-check's sample. */
  public Evaluation evaluation() {
    return evaluation;
  }

  /** Notes, warnings, and a refusal for each layer that runs on the CPU. */
  public List<Diagnostic> diagnostics() {
    return diagnostics;
  }
}
