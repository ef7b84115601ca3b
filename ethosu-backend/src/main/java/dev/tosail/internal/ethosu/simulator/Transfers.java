package dev.tosail.internal.ethosu.simulator;

import dev.tosail.internal.ethosu.stream.Address;
import dev.tosail.internal.ethosu.stream.Command.Dma;
import dev.tosail.internal.ethosu.stream.FeatureMap;
import dev.tosail.spi.Simulator.Fault;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LongSummaryStatistics;

/**
 * The DMA engine. A transfer moves its bytes at once, and both of its sides then count as in
 * transit until the stream has waited for it.
 */
final class Transfers {
  private static final FeatureMap.Type INDEX = new FeatureMap.Type(Integer.SIZE, true);

  private final Memory memory;
  private final int capacity;
  private final Deque<Runnable> underWay = new ArrayDeque<>();

  Transfers(Memory memory, int capacity) {
    this.memory = memory;
    this.capacity = capacity;
  }

  void start(Dma dma) {
    await(capacity - 1);
    Untested.refuseIf(dma.rows() == 0 || dma.planes() == 0, "transfers no rows");
    Region source = memory.region(dma.from().start().region());
    Region target = memory.region(dma.to().start().region());
    LongSummaryStatistics read = new LongSummaryStatistics();
    LongSummaryStatistics written = new LongSummaryStatistics();
    for (int plane = 0; plane < dma.planes(); plane++) {
      for (int row = 0; row < dma.rows(); row++) {
        long from = offset(dma, dma.from(), plane, row);
        long to = offset(dma, dma.to(), plane, row);
        source.copy(from, dma.bytes(), target, to);
        read.accept(from);
        written.accept(to);
      }
    }
    Region.Transit reading = new Region.Transit(read.getMin(), read.getMax() + dma.bytes(), false);
    Region.Transit writing =
        new Region.Transit(written.getMin(), written.getMax() + dma.bytes(), true);
    source.transits().add(reading);
    target.transits().add(writing);
    underWay.add(
        () -> {
          source.transits().remove(reading);
          target.transits().remove(writing);
        });
  }

  /** Ends the oldest transfers, until at most so many are left. */
  void await(int left) {
    while (underWay.size() > left) {
      underWay.remove().run();
    }
  }

  private long offset(Dma dma, Dma.Side side, int plane, int row) {
    long index = side.indices().map(indices -> index(dma, indices, plane, row)).orElse((long) row);
    return side.start().offset() + plane * side.planeStride() + index * side.rowStride();
  }

  private long index(Dma dma, Dma.Indices indices, int plane, int row) {
    Address at =
        indices
            .start()
            .plus(((long) plane * dma.rows() + row) * INDEX.bytes() + plane * indices.planeGap());
    long[] index = new long[1];
    memory.region(at.region()).load(at.offset(), INDEX, index, 0, 1);
    if (index[0] < 0 || index[0] > indices.max()) {
      throw new Fault("has the index " + index[0] + ", outside 0 to " + indices.max());
    }
    return index[0];
  }
}
