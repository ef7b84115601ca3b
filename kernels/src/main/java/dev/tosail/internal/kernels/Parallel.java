package dev.tosail.internal.kernels;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinTask;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntConsumer;
import java.util.function.Supplier;

/** Shares independent items between the calling thread and the common pool. */
final class Parallel {
  private static final int THREADS =
      Math.min(
          ForkJoinPool.getCommonPoolParallelism() + 1, Runtime.getRuntime().availableProcessors());

  /** Less work than this does not repay waking a thread. */
  private static final long STEPS_PER_THREAD = 1 << 18;

  private static final int SHARES_PER_THREAD = 8;

  private Parallel() {}

  /**
   * Handles the items from 0 to {@code count}, in runs of neighbours.
   *
   * @param stepsPerItem roughly the processor cycles that one item takes
   * @param workers called once on each thread, so that a worker can own scratch memory
   */
  static void forEach(int count, long stepsPerItem, Supplier<IntConsumer> workers) {
    if (count == 0) {
      return;
    }
    int threads =
        (int) Math.min(Math.min(THREADS, count), 1 + count * stepsPerItem / STEPS_PER_THREAD);
    int share = Sizes.ceilDiv(count, threads * SHARES_PER_THREAD);
    AtomicLong next = new AtomicLong();
    Runnable drain =
        () -> {
          IntConsumer worker = workers.get();
          for (long from = next.getAndAdd(share); from < count; from = next.getAndAdd(share)) {
            int to = (int) Math.min(from + share, count);
            for (int item = (int) from; item < to; item++) {
              worker.accept(item);
            }
          }
        };
    List<ForkJoinTask<?>> tasks = new ArrayList<>();
    for (int i = 0; i < threads; i++) {
      tasks.add(ForkJoinTask.adapt(drain));
    }
    // The caller runs the first task, and takes back those that a busy pool has not started.
    ForkJoinTask.invokeAll(tasks);
  }
}
