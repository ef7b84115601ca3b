package dev.tosail.internal.pte;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Lists;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Where each block lies in one arena, such that blocks that are alive together never overlap. */
record MemoryPlan(Map<Block, Long> offsets, long size) {
  /**
   * Places the largest blocks first, each as low as it fits. Neither order of equal sizes is always
   * the better one, so both are tried.
   */
  static MemoryPlan of(List<Block> blocks) {
    MemoryPlan forward = largestFirst(blocks);
    MemoryPlan backward = largestFirst(Lists.reverse(blocks));
    return backward.size < forward.size ? backward : forward;
  }

  private static MemoryPlan largestFirst(List<Block> blocks) {
    Occupancy occupancy = new Occupancy(1 + blocks.stream().mapToInt(Block::last).max().orElse(0));
    Map<Block, Long> offsets = new HashMap<>();
    long size = 0;
    for (Block block :
        ImmutableList.sortedCopyOf(Comparator.comparingLong(Block::size).reversed(), blocks)) {
      long offset = occupancy.place(block);
      offsets.put(block, offset);
      size = Math.max(size, offset + block.size());
    }
    return new MemoryPlan(offsets, size);
  }

  long offset(Block block) {
    return requireNonNull(offsets.get(block));
  }
}
