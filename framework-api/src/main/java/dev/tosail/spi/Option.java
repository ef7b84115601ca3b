package dev.tosail.spi;

import com.google.common.collect.Maps;
import com.google.common.primitives.Doubles;
import com.google.common.primitives.Ints;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/**
 * A setting of a plugin, which a descriptor gives by name. Declare it in {@link Plugin#options},
 * and read it from the context.
 */
public final class Option<T> {
  private final String name;
  private final T defaultValue;
  private final String expected;
  private final Function<String, Optional<T>> parser;

  private Option(
      String name, T defaultValue, String expected, Function<String, Optional<T>> parser) {
    this.name = name;
    this.defaultValue = defaultValue;
    this.expected = expected;
    this.parser = parser;
  }

  /** An option that is true or false. */
  public static Option<Boolean> flag(String name, boolean defaultValue) {
    return oneOf(name, defaultValue, List.of(true, false));
  }

  /** An option that is a whole number. */
  public static Option<Integer> integer(String name, int defaultValue) {
    return new Option<>(
        name, defaultValue, "a whole number", text -> Optional.ofNullable(Ints.tryParse(text)));
  }

  /** An option that is a finite number. */
  public static Option<Double> number(String name, double defaultValue) {
    Function<String, Optional<Double>> parser = text -> Optional.ofNullable(Doubles.tryParse(text));
    return new Option<>(
        name, defaultValue, "a number", parser.andThen(n -> n.filter(Double::isFinite)));
  }

  /** An option that is any text. */
  public static Option<String> text(String name, String defaultValue) {
    return new Option<>(name, defaultValue, "text", Optional::of);
  }

  /** An option that is one of an enum's constants, spelled like {@code per-channel}. */
  public static <E extends Enum<E>> Option<E> choice(String name, E defaultValue) {
    return oneOf(name, defaultValue, List.of(defaultValue.getDeclaringClass().getEnumConstants()));
  }

  private static <T> Option<T> oneOf(String name, T defaultValue, List<T> values) {
    Map<String, T> spelled =
        Maps.uniqueIndex(values, v -> v.toString().toLowerCase(Locale.ROOT).replace('_', '-'));
    Function<String, Optional<T>> parser =
        text -> Optional.ofNullable(spelled.get(text.toLowerCase(Locale.ROOT)));
    return new Option<>(name, defaultValue, String.join(" or ", spelled.keySet()), parser);
  }

  /** The key in a descriptor. */
  public String name() {
    return name;
  }

  /** The value if no descriptor gives one. */
  public T defaultValue() {
    return defaultValue;
  }

  /** What a value must be, for messages. */
  public String expected() {
    return expected;
  }

  /** The value that a descriptor's text stands for, if it is one. */
  public Optional<T> parse(String text) {
    return parser.apply(text);
  }
}
