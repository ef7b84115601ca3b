package dev.tosail.testkit;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.stream.Collectors.joining;

import dev.tosail.internal.testkit.Corstone;
import dev.tosail.internal.testkit.Drawing;
import dev.tosail.internal.testkit.EmulationLayer;
import dev.tosail.internal.testkit.Workbench;
import dev.tosail.spi.Diagnostic;
import dev.tosail.spi.Pass;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/**
 * A named step of a {@link TestPipeline}, with its arguments. Immutable. A stage also serves to
 * look up the one of its name in a pipeline.
 *
 * <p>The core stages compile or run the model, and each can be in a pipeline only once. The others
 * look at what the latest core stage has left.
 *
 * @param <A> the type of the arguments, which is {@code ?} for a stage without any
 */
public final class Stage<A> {
  /** Reads the model. */
  public static final Stage<?> IMPORT =
      step("import", run -> run.workbench().load(run.model()::load));

  /** Runs the passes on the float graph, which come before annotation. */
  public static final Stage<?> PREPARE = step("prepare", run -> run.workbench().prepare());

  /** Runs a list of passes on the whole graph, whatever their phases, and verifies each result. */
  public static final Stage<List<Pass>> PASSES =
      core("passes", List.of(), (passes, run) -> run.workbench().runPasses(passes));

  /** Annotates, calibrates, and folds the scales into the nodes' types. */
  public static final Stage<QuantizeOptions> QUANTIZE =
      core(
          "quantize",
          QuantizeOptions.UNCHANGED,
          (options, run) -> run.workbench().quantize(options.byName()));

  /** Chooses the regions for the accelerator. */
  public static final Stage<?> PARTITION = step("partition", run -> run.workbench().partition());

  /** Takes each region to TOSA, through the phases lower, layout, tune and legalize. */
  public static final Stage<?> LOWER = step("lower", run -> run.workbench().lower());

  /**
   * Writes the TOSA files, runs the back end and the self-check, and makes the program. If the back
   * end refuses a layer, that moves to the CPU, and the delegates change.
   */
  public static final Stage<?> SERIALIZE = step("serialize", run -> run.workbench().serialize());

  /**
   * Runs the model, and compares its results with those after {@link #QUANTIZE}, or else after
   * {@link #IMPORT}. Lowered regions run on Arm's reference model, and all else on Tosail's
   * interpreter. After {@link #SERIALIZE}, the program itself also runs on the back end's
   * simulator, if there is one, and must agree with that.
   */
  public static final Stage<Tolerance> RUN_AND_COMPARE =
      core(
          "run-and-compare",
          Tolerance.COMPILED,
          (tolerance, run) -> tolerance.check(run.workbench().run()));

  /**
   * Compares the outputs of the latest run, or else of a new one, with those of the model as
   * imported.
   */
  public static final Stage<Similarity> COMPARE_WITH_FLOAT =
      repeatable(
          "compare-with-float",
          Similarity.DEFAULT,
          (limits, run) ->
              run.workbench().lastRun().requireSimilar(limits.frobenius(), limits.cosine()));

  /**
   * Counts the exported calls that have left a node, by names such as {@code aten.add.Tensor}, or
   * {@code aten.add} for all overloads.
   */
  public static final Stage<Operators> CHECK_ATEN =
      looking("check-aten", Operators.ANY, Operators::checkAten);

  /**
   * Counts operators by their mnemonics in IR text, such as {@code clamp}, on the CPU and in the
   * delegates.
   */
  public static final Stage<Operators> CHECK_IR =
      looking("check-ir", Operators.ANY, Operators::checkIr);

  /** The {@link #CHECK_IR} that a ready pipeline has before its passes. */
  public static final Stage<Operators> CHECK_BEFORE = CHECK_IR.suffixed("before");

  /** The {@link #CHECK_IR} that a ready pipeline has after its passes. */
  public static final Stage<Operators> CHECK_AFTER = CHECK_IR.suffixed("after");

  /** Counts operators by TOSA's names, such as {@code CONV2D}. */
  public static final Stage<Operators> CHECK_TOSA =
      looking("check-tosa", Operators.ANY, Operators::checkTosa);

  /** Counts the delegates. It expects one at first. */
  public static final Stage<Integer> CHECK_DELEGATES =
      looking("check-delegates", 1, Stage::checkDelegates);

  /** Checks which layers stay on the CPU, and why. It allows none at first. */
  public static final Stage<Refusals> CHECK_REFUSALS =
      looking("check-refusals", Refusals.NONE, Refusals::check);

  /** Checks the quantize and dequantize nodes. It expects {@link Conversions#PRESENT} at first. */
  public static final Stage<Conversions> CHECK_CONVERSIONS =
      looking("check-conversions", Conversions.PRESENT, Conversions::check);

  /** Checks the quantization of operators, inputs and outputs. */
  public static final Stage<Annotations> CHECK_ANNOTATIONS =
      looking("check-annotations", Annotations.ANY, Annotations::check);

  private enum Kind {
    CORE,
    COMPARING,
    LOOKING
  }

  /** What a stage works on. */
  record Run(Workbench workbench, Model model, Optional<String> afterPass) {
    Artifact artifact() {
      Artifact latest = new Artifact(workbench.snapshot(), workbench.results());
      return afterPass.map(latest::afterPass).orElse(latest);
    }
  }

  private final String base;
  private final String suffix;
  private final Kind kind;
  private final A arguments;
  private final BiConsumer<A, Run> action;
  private final Optional<String> afterPass;

  private Stage(
      String base,
      String suffix,
      Kind kind,
      A arguments,
      BiConsumer<A, Run> action,
      Optional<String> afterPass) {
    this.base = base;
    this.suffix = suffix;
    this.kind = kind;
    this.arguments = arguments;
    this.action = action;
    this.afterPass = afterPass;
  }

  private static <A> Stage<A> core(String name, A arguments, BiConsumer<A, Run> action) {
    return new Stage<>(name, "", Kind.CORE, arguments, action, Optional.empty());
  }

  private static Stage<?> step(String name, Consumer<Run> action) {
    return core(name, action, Consumer::accept);
  }

  private static <A> Stage<A> repeatable(String name, A arguments, BiConsumer<A, Run> action) {
    return new Stage<>(name, "", Kind.COMPARING, arguments, action, Optional.empty());
  }

  private static <A> Stage<A> looking(String name, A arguments, BiConsumer<A, Artifact> action) {
    return new Stage<>(
        name,
        "",
        Kind.LOOKING,
        arguments,
        (given, run) -> action.accept(given, run.artifact()),
        Optional.empty());
  }

  /** A stage of the test's own, which fails by throwing. */
  public static Stage<?> of(String name, Consumer<Artifact> action) {
    return looking(name, action, Consumer::accept);
  }

  /** The stage {@code dump}, which does {@link Artifact#dump}. */
  public static Stage<Path> dump(Path folder) {
    return looking("dump", folder, (where, artifact) -> artifact.dump(where));
  }

  /** The stage {@code distribution}, which prints {@link Artifact#distribution}. */
  public static Stage<PrintStream> distribution(PrintStream out) {
    return looking(
        "distribution", out, (stream, artifact) -> stream.print(artifact.distribution()));
  }

  /**
   * The stage {@code distribution-with-types}, which prints {@link Artifact#distributionWithTypes}.
   */
  public static Stage<PrintStream> distributionWithTypes(PrintStream out) {
    return looking(
        "distribution-with-types",
        out,
        (stream, artifact) -> stream.print(artifact.distributionWithTypes()));
  }

  /** The stage {@code draw}, which writes {@link Artifact#svg} to a file. */
  public static Stage<Path> draw(Path file) {
    return looking(
        "draw",
        file,
        (where, artifact) ->
            Drawing.output(where).write(artifact.svg().getBytes(StandardCharsets.UTF_8)));
  }

  /**
   * The core stage {@code run-on-fvp}, which is like {@link #RUN_AND_COMPARE} with the whole
   * program on an FVP.
   */
  public static Stage<Fvp> runOnFvp(Fvp fvp) {
    return core(
        "run-on-fvp",
        fvp,
        (given, run) ->
            given
                .tolerance()
                .check(
                    run.workbench()
                        .runOn(
                            new Corstone(given.simulator(), given.runner(), given.timeLimit()))));
  }

  /**
   * The core stage {@code run-on-emulation-layer}, which is like {@link #RUN_AND_COMPARE} with the
   * whole program on ExecuTorch's runtime, and its VGF delegates on Arm's Vulkan emulation layer.
   *
   * @param python an interpreter that has the package {@code executorch[vgf]}
   */
  public static Stage<Tolerance> runOnEmulationLayer(Path python) {
    return core(
        "run-on-emulation-layer",
        Tolerance.COMPILED,
        (tolerance, run) -> tolerance.check(run.workbench().runOn(new EmulationLayer(python))));
  }

  private static void checkDelegates(int expected, Artifact artifact) {
    Collection<Diagnostic> refusals = artifact.snapshot().requireRefusals().values();
    int found = artifact.regions().size();
    if (found != expected) {
      throw new AssertionError(
          "expected "
              + expected
              + (expected == 1 ? " delegate" : " delegates")
              + " but found "
              + found
              + "."
              + refusals.stream().map(refusal -> "\n  on the CPU: " + refusal).collect(joining()));
    }
  }

  /**
   * The name, which is unique in a pipeline: such as {@code check-ir}, or {@code check-ir.after}
   * with a suffix.
   */
  public String name() {
    return suffix.isEmpty() ? base : base + "." + suffix;
  }

  /** The arguments. */
  public A arguments() {
    return arguments;
  }

  /** This stage with other arguments. */
  public Stage<A> with(A other) {
    return new Stage<>(base, suffix, kind, other, action, afterPass);
  }

  /** This stage with arguments that are made from its present ones. */
  public Stage<A> changed(UnaryOperator<A> change) {
    return with(change.apply(arguments));
  }

  /**
   * This stage under a name with a suffix, by which repeated stages are told apart.
   *
   * @throws IllegalArgumentException for a core stage
   */
  public Stage<A> suffixed(String other) {
    checkArgument(
        kind != Kind.CORE, "the core stage %s cannot be repeated, so it takes no suffix", base);
    return new Stage<>(base, other, kind, arguments, action, afterPass);
  }

  /**
   * This stage, looking at the model as a pass left it. The pass must have run by then.
   *
   * @throws IllegalArgumentException for a stage that compiles or runs the model
   */
  public Stage<A> afterPass(String id) {
    checkArgument(kind == Kind.LOOKING, "the stage %s works on the latest model only", base);
    return new Stage<>(base, suffix, kind, arguments, action, Optional.of(id));
  }

  /** Whether a pipeline may number it, if it has one of this name already. */
  boolean takesNumber() {
    return kind != Kind.CORE && suffix.isEmpty();
  }

  void run(Workbench workbench, Model model) {
    action.accept(arguments, new Run(workbench, model, afterPass));
  }

  @Override
  public String toString() {
    return name();
  }
}
