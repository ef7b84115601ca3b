package dev.tosail.internal.kernels;

import java.util.concurrent.ForkJoinPool;
import java.util.function.IntConsumer;
import java.util.function.Supplier;

/**
 * Shares independent items between the calling thread and its pool, which by default is the common
 * one.
 */
final class Parallel {
  static final int THREADS =
      Math.min(
          ForkJoinPool.getCommonPoolParallelism() + 1, Runtime.getRuntime().availableProcessors());

  /** Less work than this does not repay waking a thread. */
  private static final long STEPS_PER_THREAD = 1 << 15;

  /** The elements of one item of elementwise work, which stay in the first-level cache. */
  static final int RUN_LENGTH = 8 * Loops.RUN;

  private Parallel() {}

  /** Work on the indices from one up to, but without, another. */
  interface Run {
    void handle(int from, int to);
  }

  /** Handles the elements of arrays of some length. */
  static void forRuns(int length, long stepsPerElement, Run work) {
    forRuns(length, RUN_LENGTH, stepsPerElement, work);
  }

  /** Handles the indices from 0 to {@code count}, at most {@code most} at a time. */
  static void forRuns(int count, int most, long stepsPerIndex, Run work) {
    forEach(
        Sizes.ceilDiv(count, most),
        most * stepsPerIndex,
        () -> run -> work.handle(run * most, run * most + Math.min(most, count - run * most)));
  }

  /**
   * Handles the items from 0 to {@code count}, in runs of neighbours.
   *
   * @param stepsPerItem roughly the processor cycles that one item takes
   * @param workers called once on each thread, so that a worker can own scratch memory
   */
  static void forEach(int count, long stepsPerItem, Supplier<IntConsumer> workers) {
    long threads = Math.min(Math.min(THREADS, count), 1 + count * stepsPerItem / STEPS_PER_THREAD);
    new SharedJob(count, (int) threads, workers).run();
  }
}
