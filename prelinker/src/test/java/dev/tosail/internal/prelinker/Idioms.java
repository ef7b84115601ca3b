package dev.tosail.internal.prelinker;

import java.io.Serializable;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.DoubleUnaryOperator;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import java.util.function.ToIntFunction;
import java.util.function.ToLongFunction;

/** Uses each kind of lambda and of record field, and lists what they give. */
@SuppressWarnings({"UnnecessaryLambda", "IdentityBinaryExpression", "EqualsNull"})
public final class Idioms implements Supplier<List<Object>> {
  private final List<Object> results = new ArrayList<>();

  private record Point(int x, long y, double z, float w, char c, boolean b, String s) {}

  private record Nothing() {}

  private interface Greeter {
    String name();

    default Supplier<String> greeting() {
      return () -> "hello " + name();
    }

    static Supplier<Greeter> anyone() {
      return () -> () -> "anyone";
    }
  }

  private static final class Digits extends AbstractList<Integer> {
    @Override
    public Integer get(int index) {
      return index;
    }

    @Override
    public int size() {
      return 3;
    }

    @Override
    public String toString() {
      BiConsumer<Integer, Integer> protectedElsewhere = this::removeRange;
      protectedElsewhere.accept(1, 1);
      Supplier<String> overridden = super::toString;
      return "digits " + overridden.get();
    }
  }

  @Override
  public List<Object> get() {
    captures(1L << 40, 0.5, "text");
    references();
    conversions();
    records();
    return results;
  }

  private void captures(long wide, double half, String text) {
    Function<Integer, String> all = n -> wide + text + half + n + results.size();
    results.add(all.apply(7));
    results.add(Greeter.anyone().get().greeting().get());
    results.add(Greeter.anyone() == Greeter.anyone());
    Supplier<String> serializable = (Supplier<String> & Serializable) () -> text;
    results.add(serializable instanceof Serializable);
  }

  private void references() {
    Function<String, StringBuilder> constructor = StringBuilder::new;
    Supplier<Nothing> hidden = Nothing::new;
    IntFunction<int[]> array = int[]::new;
    BiFunction<String, String, List<String>> varargs = Arrays::asList;
    Function<CharSequence, Integer> unbound = CharSequence::length;
    Consumer<Object> dropsResult = results::add;
    LongConsumer dropsWideResult = new AtomicLong()::addAndGet;
    dropsWideResult.accept(1);
    dropsResult.accept(unbound.apply(constructor.apply("four")));
    results.add(hidden.get() + " " + array.apply(2).length + varargs.apply("a", "b"));
    results.add(new Digits().toString());
  }

  @SuppressWarnings("unchecked")
  private void conversions() {
    ToLongFunction<Character> fromCharacter = Long::reverse;
    ToDoubleFunction<Float> widensOperand = Math::sqrt;
    DoubleUnaryOperator widensResult = Math::round;
    IntFunction<Boolean> boxes = List.of(5)::contains;
    ToIntFunction<List<Integer>> unboxesGeneric = Collections::max;
    results.add(fromCharacter.applyAsLong('a'));
    results.add(widensOperand.applyAsDouble(2f));
    results.add(widensResult.applyAsDouble(2.6));
    results.add(boxes.apply(5));
    results.add(unboxesGeneric.applyAsInt(List.of(3, 900)));
    Function<String, String> typed = String::valueOf;
    try {
      results.add(((Function<Object, ?>) (Function<?, ?>) typed).apply(1));
    } catch (ClassCastException e) {
      results.add("refused");
    }
  }

  private void records() {
    List<Object> values =
        Arrays.asList(
            new Point(1000, 2, 0.0, Float.NaN, 'c', true, "s"),
            new Point(1000, 2, 0.0, Float.NaN, 'c', true, "s"),
            new Point(1000, 2, -0.0, Float.NaN, 'c', true, "s"),
            new Point(1001, 2, 0.0, Float.NaN, 'c', true, "s"),
            new Point(1000, 2, 0.0, Float.NaN, 'c', true, null),
            new Nothing(),
            new Nothing());
    for (Object value : values) {
      results.add(value + " " + value.hashCode() + " " + value.equals(null));
      values.forEach(other -> results.add(value.equals(other)));
    }
  }
}
