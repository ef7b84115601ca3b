package dev.tosail.internal.quantizer;

import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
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
  private final Map<Node, String> rangeless;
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
    rangeless =
        allowsFloats(context)
            ? Maps.filterKeys(Rangeless.find(graph), settings::mayWiden)
            : Map.of();
    widths = new Widths(reached, annotator, settings);
    weights = new RoundedWeights(conditioning.inputs(), context.option(Quantize.SMALLEST_SCALE));
  }

  static Graph quantize(Graph given, PassContext context) {
    Settings settings = new Settings(context);
    Graph marked = Ports.mark(given, settings, context);
    settings.requireMatches(marked);
    Optional<CalibrationFile> saved =
        file(context, Quantize.LOAD).map(file -> CalibrationFile.read(file, marked));
    Rewrites rewrites =
        saved
            .map(file -> file.rewrites(marked))
            .orElseGet(() -> Rewrites.find(marked, context.samples(), allowsFloats(context)));
    Graph floats = rewrites.apply(marked, context);
    Planner planner = new Planner(floats, settings, saved, context);
    Choice choice = planner.choose(saved);
    Graph quantized = planner.insert(choice);
    file(context, Quantize.SAVE)
        .ifPresent(
            file ->
                CalibrationFile.of(floats, planner.conditioning, planner.calibration, choice)
                    .withModel(marked, rewrites)
                    .withExtremes(floats, InputExtremes.of(floats, floatInputs(floats), context))
                    .write(file));
    return quantized;
  }

  private static boolean allowsFloats(PassContext context) {
    return context.target().has("mixed") && !context.target().has("npu-only");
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
    Choice usual = Choice.narrow(rangeless.keySet());
    if (saved.isEmpty()) {
      // What is wrong with the samples comes before what a goal needs of them.
      ranges(usual);
    }
    Optional<AccuracyGoal> goal = AccuracyGoal.of(context, conditioning.probe());
    return saved
        .map(file -> restore(file.choice(graph)))
        .or(() -> goal.map(wanted -> repair(usual, wanted)))
        .orElse(usual);
  }

  /** Tries 16 bits, and where those leave an output poor, floats for the cheap layers at fault. */
  private Choice repair(Choice usual, AccuracyGoal goal) {
    Map<Node, Annotation> narrow = ranges(usual).annotations();
    Simulation simulation = new Simulation(graph, node -> weights.standIn(node, narrow.get(node)));
    Widening widening = new Widening(graph, widths, this::ranges, simulation, conditioning.probe());
    Widening.Outcome outcome =
        widening.search(usual, goal, calibration.isScarce(), settings::mayWiden);
    if (outcome.after() > goal.poor() && allowsFloats(context)) {
      // One more run of the samples serves all choices.
      calibration.everything();
      double wide = widening.leastNoise(usual.floats(), settings::mayWiden);
      Set<Node> floats =
          new FloatSearch(
                  graph, usual.floats(), some -> widening.leastNoise(some, settings::mayWiden))
              .find(widening.open(usual, settings::mayWiden), wide, goal.poor());
      if (!floats.isEmpty()) {
        outcome =
            widening.search(
                Choice.narrow(Sets.union(usual.floats(), floats)),
                goal,
                calibration.isScarce(),
                settings::mayWiden);
        AccuracyGoal.reportFloats(
            graph.nodes().stream().filter(floats::contains).toList(),
            wide,
            outcome.after(),
            context);
      }
    }
    goal.report(outcome, widths.widenedPorts(outcome.choice()), graph, context);
    AccuracyGoal.warnOfPoorOutputs(widening.losses(outcome.choice()), graph, context);
    return outcome.choice();
  }

  private Choice restore(Choice saved) {
    Set<Node> wide =
        Sets.filter(saved.wide(), node -> context.target().has("mixed") && settings.mayWiden(node));
    Set<Node> floats =
        Sets.filter(saved.floats(), node -> allowsFloats(context) && settings.mayWiden(node));
    Choice choice = new Choice(wide, Sets.union(floats, rangeless.keySet()), saved.roomy());
    List<String> ports = widths.widenedPorts(choice);
    if (!ports.isEmpty()) {
      context.report(
          new Diagnostic(
              Diagnostic.Severity.NOTE,
              Origin.UNKNOWN,
              "the saved calibration has some layers take int16" + AccuracyGoal.widerPorts(ports),
              ""));
    }
    return choice;
  }

  /** The last choice that was simulated is often the one that is taken. */
  private Sharing ranges(Choice choice) {
    return known.computeIfAbsent(
        choice,
        unused -> {
          Sharing sharing =
              new Sharing(
                  reached,
                  widths.mix(choice),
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
    for (Node node : Iterables.filter(graph.nodes(), choice.floats()::contains)) {
      context.report(
          Diagnostic.refusal(
              node,
              rangeless.getOrDefault(node, "in 8 or 16 bits it would spoil an output"),
              "To have it quantized all the same, pass --precision a16w8"));
    }
    Insertion insertion =
        new Insertion(sharing, weights, settings, context.option(Quantize.FOLD_WEIGHTS));
    return context.rebuild(graph, new NestedInsertion(insertion, sharing, context));
  }
}
