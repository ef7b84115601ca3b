package dev.tosail.internal.kernels;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.IntConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Items that a calling thread works through, and of which idle pool threads take some. Layers
 * follow each other faster than a sleeping thread wakes, so both sides spin for a moment before
 * they sleep.
 */
final class SharedJob {
  private static final long SPIN_NANOS = 150_000;

  private final int count;
  private final int threads;
  private final Supplier<IntConsumer> workers;
  private final AtomicInteger next = new AtomicInteger();
  private final AtomicInteger helping = new AtomicInteger();
  private volatile @Nullable Throwable failure;

  SharedJob(int count, int threads, Supplier<IntConsumer> workers) {
    this.count = count;
    this.threads = threads;
    this.workers = workers;
  }

  void run() {
    Deque<ForkJoinTask<?>> offers = new ArrayDeque<>();
    for (int i = 1; i < threads; i++) {
      offers.push(ForkJoinTask.adapt(this::help).fork());
    }
    drain();
    offers.forEach(ForkJoinTask::tryUnfork);
    spinWhile(() -> helping.get() > 0);
    while (helping.get() > 0) {
      LockSupport.parkNanos(SPIN_NANOS);
    }
    if (failure instanceof RuntimeException e) {
      throw e;
    }
    if (failure instanceof Error e) {
      throw e;
    }
  }

  private void help() {
    helping.incrementAndGet();
    drain();
    helping.decrementAndGet();
    ForkJoinPool pool = ForkJoinTask.getPool();
    spinWhile(() -> pool != null && !pool.hasQueuedSubmissions() && pool.getQueuedTaskCount() == 0);
  }

  /** Takes ever shorter runs of neighbours, so that all threads end together. */
  private void drain() {
    try {
      IntConsumer worker = null;
      for (int from = next.get(); from < count; from = next.get()) {
        int to = from + Sizes.ceilDiv(count - from, 2 * threads);
        if (next.compareAndSet(from, to)) {
          worker = worker == null ? workers.get() : worker;
          for (int item = from; item < to; item++) {
            worker.accept(item);
          }
        }
      }
    } catch (RuntimeException | Error e) {
      failure = e;
      next.set(count);
    }
  }

  private static void spinWhile(BooleanSupplier condition) {
    long start = System.nanoTime();
    while (condition.getAsBoolean() && System.nanoTime() - start < SPIN_NANOS) {
      Thread.onSpinWait();
    }
  }
}
