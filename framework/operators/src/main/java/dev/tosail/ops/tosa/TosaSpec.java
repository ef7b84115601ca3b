package dev.tosail.ops.tosa;

import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Iterables;
import com.google.common.collect.Sets;
import dev.tosail.spi.Target;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A version of TOSA with some of its profiles and extensions, all at level 8K. This is the one
 * parser of names such as {@code tosa-1.0+int+int16}.
 */
public final class TosaSpec {
  private static final Pattern NAME = Pattern.compile("tosa-(\\d+\\.\\d+)(?:\\.0)?\\+(.+)");

  /** ExecuTorch's word for the level. */
  private static final Set<String> IGNORED = Set.of("8k");

  /**
   * The words that stand for other features than themselves. A profile of 0.80 needs no extensions,
   * and MI includes BI.
   */
  private static final Map<String, List<String>> FEATURES =
      Map.of(
          "u55",
          List.of("ethos-u", "u55"),
          "bi",
          List.of("int", "int16", "int4"),
          "mi",
          List.of("int", "int16", "int4", "fp", "float"));

  private static final List<TosaSpec> ALL =
      Stream.of(
              family("1.0", "int", "int16", "int4", "cf"),
              family("1.0", "int", "int16", "int4").map(spec -> spec.with("u55")),
              family("1.0", "fp", "cf"),
              family("1.0", "int+fp", "int16", "int4", "cf"),
              family("0.80", "bi", "u55"),
              family("0.80", "mi"))
          .flatMap(Function.identity())
          .toList();

  private final String version;
  private final ImmutableSet<String> words;

  private TosaSpec(String version, Iterable<String> words) {
    this.version = version;
    this.words = ImmutableSet.copyOf(words);
  }

  /** Some profiles, with each choice of the extensions. */
  private static Stream<TosaSpec> family(String version, String profiles, String... extensions) {
    return Sets.powerSet(ImmutableSet.copyOf(extensions)).stream()
        .map(
            chosen ->
                new TosaSpec(version, Iterables.concat(Splitter.on('+').split(profiles), chosen)));
  }

  private TosaSpec with(String word) {
    return new TosaSpec(version, Iterables.concat(words, List.of(word)));
  }

  /** Every specification that Tosail implements. */
  public static List<TosaSpec> all() {
    return ALL;
  }

  /**
   * The specification of a name, if Tosail implements it. Letter case and the order of the words do
   * not matter, so ExecuTorch's {@code TOSA-1.0.0+FP+INT+int4} is one.
   */
  public static Optional<TosaSpec> parse(String name) {
    Matcher parts = NAME.matcher(name.toLowerCase(Locale.ROOT));
    if (!parts.matches()) {
      return Optional.empty();
    }
    Set<String> words =
        Sets.difference(ImmutableSet.copyOf(Splitter.on('+').split(parts.group(2))), IGNORED);
    return ALL.stream()
        .filter(spec -> spec.version.equals(parts.group(1)) && spec.words.equals(words))
        .findFirst();
  }

  /**
   * The first specification of another version, such as {@code 0.80}, that runs the same programs.
   */
  public Optional<TosaSpec> inVersion(String other) {
    Set<String> needed = target().features();
    return ALL.stream()
        .filter(spec -> spec.version.equals(other) && spec.target().features().containsAll(needed))
        .findFirst();
  }

  /** A target that has just this specification, under the name that {@link #toString} gives. */
  public Target target() {
    return new Target(
        toString(),
        version,
        words.stream()
            .flatMap(word -> FEATURES.getOrDefault(word, List.of(word)).stream())
            .collect(Collectors.toSet()));
  }

  @Override
  public String toString() {
    return "tosa-" + version + "+" + String.join("+", words);
  }
}
