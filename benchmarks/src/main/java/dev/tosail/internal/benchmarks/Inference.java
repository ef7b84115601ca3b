package dev.tosail.internal.benchmarks;

import com.google.common.math.Quantiles;
import dev.tosail.compiler.Precision;
import dev.tosail.internal.compiler.Compilation;
import dev.tosail.internal.compiler.Journal;
import dev.tosail.internal.compiler.Pipelines;
import dev.tosail.internal.compiler.TosaFile;
import dev.tosail.internal.compiler.WholeGraph;
import dev.tosail.internal.core.ExternalTools;
import dev.tosail.internal.core.Interpreter;
import dev.tosail.internal.core.PluginRegistry;
import dev.tosail.internal.core.Samples;
import dev.tosail.internal.torch.ExportedModel;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Tensor;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Prints the median milliseconds of a warm float run of each archive, as calibration runs it. */
public final class Inference {

  private static final String TARGET = "tosa-1.0+int";

  private Inference() {}

  /** The arguments are the seconds to warm up, and again to measure, and then the archives. */
  public static void main(String[] args) {
    double seconds = Double.parseDouble(args[0]);
    PluginRegistry registry = PluginRegistry.load(ClassLoader.getSystemClassLoader(), List.of());
    Compilation steps =
        new Compilation(
            Pipelines.resolve(registry, TARGET, Precision.AUTO, Optional.empty()),
            registry.backendFor(TARGET),
            new Compilation.Settings(false, false, false, TosaFile.Origins.OFF),
            new ExternalTools(System.err::println),
            new Journal(new Journal.Follower() {}));
    for (String archive : List.of(args).subList(1, args.length)) {
      ExportedModel model = steps.read(Path.of(archive), Map.of());
      List<Tensor> example = model.example().orElseThrow();
      Graph graph =
          steps
              .prepare(new WholeGraph(model.graph(), example, () -> Samples.of(List.of(example))))
              .graph();
      Interpreter interpreter = new Interpreter(graph);
      Runnable run = () -> interpreter.run(example, (node, value) -> {});
      milliseconds(run, seconds);
      System.out.println(Quantiles.median().compute(milliseconds(run, seconds)));
    }
  }

  private static List<Double> milliseconds(Runnable run, double seconds) {
    List<Double> times = new ArrayList<>();
    for (long start = System.nanoTime(), last = start; last - start < (long) (seconds * 1e9); ) {
      run.run();
      long now = System.nanoTime();
      times.add((now - last) / 1e6);
      last = now;
    }
    return times;
  }
}
