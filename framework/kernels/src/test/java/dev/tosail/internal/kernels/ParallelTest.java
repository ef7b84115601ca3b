package dev.tosail.internal.kernels;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.stream.IntStream;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

class ParallelTest {
  private static final long COSTLY = 1 << 20;

  @Property(seed = "1", tries = 50)
  void handlesEachItemOnceEvenFromInsideThePool(
      @ForAll @IntRange(max = 40) int outer, @ForAll @IntRange(max = 100) int inner) {
    AtomicIntegerArray visits = new AtomicIntegerArray(outer * inner);
    Parallel.forEach(
        outer,
        COSTLY,
        () ->
            i -> Parallel.forEach(inner, COSTLY, () -> j -> visits.incrementAndGet(i * inner + j)));
    assertThat(IntStream.range(0, visits.length()).filter(i -> visits.get(i) != 1)).isEmpty();
  }

  @Example
  void passesAFailureToTheCaller() {
    assertThatIllegalStateException()
        .isThrownBy(
            () ->
                Parallel.forEach(
                    100,
                    COSTLY,
                    () ->
                        item -> {
                          if (item == 77) {
                            throw new IllegalStateException();
                          }
                        }));
  }
}
