package dev.tosail.internal.kernels;

import java.util.Arrays;

/** Has the JIT compile the loops that every calibration runs, before they are needed. */
public final class WarmUp {
  private static final int SIZE = 128;

  private WarmUp() {}

  /** Returns at once. It pays while a core is idle, as one is at the start of a command. */
  public static void start() {
    Thread thread = new Thread(WarmUp::run, "tosail-warm-up");
    thread.setDaemon(true);
    thread.start();
  }

  private static void run() {
    float[] values = new float[SIZE * SIZE];
    Arrays.fill(values, 1);
    new Histogram().add(FloatLinear.prepare(SIZE, SIZE, values, new float[SIZE]).run(values, SIZE));
  }
}
