package dev.tosail.internal.kernels;

/**
 * Loops over the rows of a matrix, for norms and softmax. Sums are of doubles.
 *
 * @param count how many rows there are
 * @param length how many elements each has
 */
public record FloatRows(int count, int length) {
  /** The rows of one item: enough for the exponentials to come in whole runs. */
  private static final int BLOCK_ELEMENTS = 8192;

  /** The exponential of each value less the largest of its row. */
  public float[] exponentials(float[] x) {
    float[] y = new float[x.length];
    forBlocks(
        (first, end) -> {
          for (int row = first; row < end; row++) {
            subtractLargest(x, y, row * length);
          }
          Nonlinearities.exp(y, first * length, end * length);
        });
    return y;
  }

  private void subtractLargest(float[] x, float[] y, int start) {
    int end = start + length;
    int highest = Integer.MIN_VALUE;
    for (int i = start; i < end; i++) {
      highest = Math.max(highest, Range.rank(x[i]));
    }
    float largest = Range.ofRank(highest);
    for (int i = start; i < end; i++) {
      y[i] = x[i] - largest;
    }
  }

  /** The sum of each row. */
  public float[] sums(float[] x) {
    float[] sums = new float[count];
    forBlocks(
        (first, end) -> {
          for (int row = first; row < end; row++) {
            sums[row] = (float) sum(x, row * length);
          }
        });
    return sums;
  }

  /** Divides each row in place by its divisor, or by 1 if that is more. */
  public void divide(float[] x, float[] divisors) {
    for (int row = 0; row < count; row++) {
      divide(x, row * length, Math.max(divisors[row], 1));
    }
  }

  private void divide(float[] x, int start, float divisor) {
    for (int i = start; i < start + length; i++) {
      x[i] /= divisor;
    }
  }

  /**
   * Brings each row to a mean square of 1, and applies each channel's gain and bias.
   *
   * @param plane how many successive elements belong to one channel
   */
  public float[] normalized(
      float[] x, boolean centred, double epsilon, int plane, float[] gains, float[] biases) {
    float[] y = new float[x.length];
    forBlocks(
        (first, end) -> {
          for (int row = first; row < end; row++) {
            double mean = mean(x, row, centred);
            standardize(x, y, row * length, mean, (float) (1 / deviation(x, row, mean, epsilon)));
            applyGains(y, row * length, plane, gains, biases);
          }
        });
    return y;
  }

  /** The mean is taken away in two parts, since it may be far larger than the deviation. */
  private void standardize(float[] x, float[] y, int start, double mean, float factor) {
    float coarse = (float) mean;
    float fine = (float) (mean - coarse);
    for (int i = start; i < start + length; i++) {
      y[i] = (x[i] - coarse - fine) * factor;
    }
  }

  private void applyGains(float[] y, int start, int plane, float[] gains, float[] biases) {
    int first = start / plane % gains.length;
    if (plane == 1) {
      for (int i = 0; i < length; i++) {
        y[start + i] = y[start + i] * gains[first + i] + biases[first + i];
      }
      return;
    }
    for (int at = start, channel = first; at < start + length; at += plane, channel++) {
      float gain = gains[channel];
      float bias = biases[channel];
      for (int i = at; i < at + plane; i++) {
        y[i] = y[i] * gain + bias;
      }
    }
  }

  /** What a norm takes away from a row. */
  public double mean(float[] x, int row, boolean centred) {
    return centred ? sum(x, row * length) / length : 0;
  }

  /** What a norm divides a row by. */
  public double deviation(float[] x, int row, double mean, double epsilon) {
    int start = row * length;
    int half = length / 2;
    double first = 0;
    double second = length % 2 == 0 ? 0 : square(x[start + length - 1] - mean);
    for (int i = start; i < start + half; i++) {
      first += square(x[i] - mean);
      second += square(x[i + half] - mean);
    }
    return Math.sqrt((first + second) / length + epsilon);
  }

  private static double square(double x) {
    return x * x;
  }

  /** In two halves, whose additions need not wait for each other. */
  private double sum(float[] x, int start) {
    int half = length / 2;
    double first = 0;
    double second = length % 2 == 0 ? 0 : x[start + length - 1];
    for (int i = start; i < start + half; i++) {
      first += x[i];
      second += x[i + half];
    }
    return first + second;
  }

  private void forBlocks(Parallel.Run rows) {
    Parallel.forRuns(count, Math.max(1, BLOCK_ELEMENTS / Math.max(1, length)), 4L * length, rows);
  }
}
