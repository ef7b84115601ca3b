package dev.tosail.internal.quantizer;

import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Sets;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Node;
import dev.tosail.ir.Origin;
import dev.tosail.ops.InputExtremes;
import dev.tosail.spi.Annotation;
import dev.tosail.spi.Diagnostic;
import dev.tosail.spi.Option;
import dev.tosail.spi.PassContext;
import dev.tosail.spi.PluginContext;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Takes a float graph through the steps of calibrated quantization. */
final class Planner {

  private final PassContext context;
  private final Settings settings;
  private final Conditioning conditioning;
  private final Graph graph;
  private final Calibration calibration;
  private final List<Graph> reached;
  private final Annotator annotator;
  private final Widths widths;
  private final RoundedWeights weights;
  private final Map<Choice, Sharing> known = new HashMap<>();
  private final Searches searches = new Searches();

  private Planner(
      Graph floats, Settings settings, Optional<CalibrationFile> saved, PassContext context) {
    this.context = context;
    this.settings = settings;
    annotator = new Annotator(context, settings);
    conditioning = new Conditioner(floats, annotator, context).condition(saved);
    graph = conditioning.graph();
    calibration = new Calibration(graph, saved, context);
    reached = calibration.reached();
    widths = new Widths(reached, annotator, settings);
    weights = new RoundedWeights(conditioning.inputs(), context.option(Quantize.SMALLEST_SCALE));
  }

  static Graph quantize(Graph given, PassContext context) {
    Settings settings = new Settings(context);
    Graph floats = Ports.mark(given, settings, context);
    settings.requireMatches(floats);
    Optional<CalibrationFile> saved =
        file(context, Quantize.LOAD).map(file -> CalibrationFile.read(file, floats));
    Planner planner = new Planner(floats, settings, saved, context);
    Choice choice = planner.choose(saved);
    Graph quantized = planner.insert(choice);
    file(context, Quantize.SAVE)
        .ifPresent(
            file ->
                CalibrationFile.of(floats, planner.conditioning, planner.calibration, choice)
                    .withExtremes(floats, InputExtremes.of(floats, floatInputs(floats), context))
                    .write(file));
    return quantized;
  }

  static Optional<Path> file(PluginContext context, Option<String> option) {
    return Optional.of(context.option(option)).filter(name -> !name.isEmpty()).map(Path::of);
  }

  private static Set<Node> floatInputs(Graph graph) {
    return graph.inputs().stream()
        .map(Graph.Port::node)
        .filter(input -> input.type().dtype().isFloat())
        .collect(toSet());
  }

  private Choice choose(Optional<CalibrationFile> saved) {
    if (saved.isEmpty()) {
      // What is wrong with the samples comes before what a goal needs of them.
      ranges(Choice.USUAL);
    }
    Optional<AccuracyGoal> goal = AccuracyGoal.of(context, conditioning.probe());
    if (saved.isPresent()) {
      return restore(saved.get().choice(graph));
    }
    if (goal.isEmpty()) {
      return Choice.USUAL;
    }
    Map<Node, Annotation> usual = ranges(Choice.USUAL).annotations();
    Simulation simulation = new Simulation(graph, node -> weights.standIn(node, usual.get(node)));
    Widening widening = new Widening(graph, widths, this::ranges, simulation, conditioning.probe());
    Widening.Outcome outcome =
        widening.search(goal.get(), calibration.isScarce(), settings::mayWiden);
    goal.get().report(outcome, widths.widenedPorts(outcome.choice().wide()), graph, context);
    AccuracyGoal.warnOfPoorOutputs(widening.losses(outcome.choice()), graph, context);
    return outcome.choice();
  }

  private Choice restore(Choice saved) {
    Set<Node> wide =
        Sets.filter(saved.wide(), node -> context.target().has("mixed") && settings.mayWiden(node));
    List<String> ports = widths.widenedPorts(wide);
    if (!ports.isEmpty()) {
      context.report(
          new Diagnostic(
              Diagnostic.Severity.NOTE,
              Origin.UNKNOWN,
              "the saved calibration has some layers take int16" + AccuracyGoal.widerPorts(ports),
              ""));
    }
    return new Choice(wide, saved.roomy());
  }

  /** The last choice that was simulated is often the one that is taken. */
  private Sharing ranges(Choice choice) {
    return known.computeIfAbsent(
        choice,
        unused -> {
          Sharing sharing =
              new Sharing(
                  reached,
                  widths.mix(choice.wide()),
                  new Range.Limits(
                      context.option(Quantize.SMALLEST_SCALE), choice.roomy(), searches));
          if (context.option(Quantize.SYMMETRIC_IO)) {
            sharing.makeBordersSymmetric(graph);
          }
          calibration.cover(sharing);
          return sharing;
        });
  }

  private Graph insert(Choice choice) {
    Sharing sharing = ranges(choice);
    annotator.explainFloats(graph, reached);
    annotator.reportNarrowed(sharing.annotations());
    calibration.warnOfUnevenJoins(sharing);
    Insertion insertion =
        new Insertion(sharing, weights, settings, context.option(Quantize.FOLD_WEIGHTS));
    return context.rebuild(graph, new NestedInsertion(insertion, sharing, context));
  }
}
