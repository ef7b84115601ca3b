package dev.tosail.internal.compiler;

import com.google.common.primitives.Floats;
import dev.tosail.compiler.Evaluation;
import dev.tosail.internal.compiler.samples.SampleFiles;
import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Node;
import dev.tosail.ir.Origin;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.spi.TosailException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.zip.ZipFile;

/** Counts how often a classifier and its program pick the class that a test file names. */
public final class Labels implements AutoCloseable {
  private static final String ARRAY = "labels";

  private final SampleFiles labels;
  private int count;
  private int modelRight;
  private int programRight;
  private int agreed;

  private Labels(SampleFiles labels) {
    this.labels = labels;
  }

  /** The labels for a model's first output, one for each index of its batch, if there are any. */
  public static Optional<Labels> open(Path file, Graph model, int samples) {
    if (!hasLabels(file)
        || model.outputs().isEmpty()
        || model.inputs().stream().anyMatch(input -> input.name().equals(ARRAY))) {
      return Optional.empty();
    }
    TensorType output = model.outputs().get(0).node().type();
    boolean isOneRow = output.shape().rank() <= (output.dtype().isFloat() ? 1 : 0);
    TensorType batch = TensorType.of(DType.INT64, isOneRow ? 1 : output.shape().dim(0));
    Node input = new Builder(Origin.UNKNOWN).input(ARRAY, batch);
    SampleFiles labels = SampleFiles.open(file, List.of(new Graph.Port(ARRAY, input)));
    if (labels.count() != samples) {
      labels.close();
      throw new TosailException(
          file,
          "it has " + labels.count() + " labels for " + samples + " samples",
          "Save one for each sample");
    }
    return Optional.of(new Labels(labels));
  }

  private static boolean hasLabels(Path file) {
    try (ZipFile zip = new ZipFile(file.toFile())) {
      return zip.getEntry(ARRAY + ".npy") != null;
    } catch (IOException notAnArchive) {
      return false;
    }
  }

  /** Takes in the first outputs for a sample. */
  public void add(int sample, Tensor model, Tensor program) {
    long[] wanted = labels.get(sample).get(0).longs();
    for (int row = 0; row < wanted.length; row++) {
      long expected = choice(model, row, wanted.length);
      long actual = choice(program, row, wanted.length);
      count++;
      modelRight += expected == wanted[row] ? 1 : 0;
      programRight += actual == wanted[row] ? 1 : 0;
      agreed += actual == expected ? 1 : 0;
    }
  }

  /** An output of integers names its class, the best one first. */
  private static long choice(Tensor output, int row, int rows) {
    int classes = output.shape().size() / rows;
    float[] scores = Arrays.copyOfRange(output.borrowFloats(), row * classes, (row + 1) * classes);
    return output.type().dtype().isFloat()
        ? Floats.indexOf(scores, Floats.max(scores))
        : (long) scores[0];
  }

  /** The shares so far. */
  public Evaluation.Top1 top1() {
    return new Evaluation.Top1(
        (double) programRight / count, (double) modelRight / count, (double) agreed / count);
  }

  @Override
  public void close() {
    labels.close();
  }
}
