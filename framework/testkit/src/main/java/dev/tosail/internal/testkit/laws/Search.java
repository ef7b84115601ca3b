package dev.tosail.internal.testkit.laws;

import com.google.errorprone.annotations.FormatMethod;
import dev.tosail.spi.TosailException;
import dev.tosail.testkit.laws.Laws;
import dev.tosail.testkit.laws.Specimen;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Random;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import net.jqwik.api.RandomGenerator;
import net.jqwik.api.Shrinkable;

/** Tries a law on seeded graphs, and shrinks the first that breaks it. */
public final class Search {
  private final Laws laws;

  private Search(Laws laws) {
    this.laws = laws;
  }

  public static Search of(Laws laws) {
    return new Search(laws);
  }

  /** A broken law, with the smallest graph that was found to break it. */
  public static final class Counterexample extends AssertionError {
    private static final long serialVersionUID = 1;
    private final transient Specimen specimen;

    private Counterexample(String message, Specimen specimen, Throwable cause) {
      super(message, cause);
      this.specimen = specimen;
    }

    public Specimen specimen() {
      return specimen;
    }
  }

  /** Breaks the law that is being tried, unless a condition holds. */
  @FormatMethod
  static void require(boolean condition, String format, Object... arguments) {
    if (!condition) {
      throw new AssertionError(String.format(Locale.ROOT, format, arguments));
    }
  }

  /**
   * Tries a law, which throws if it is broken.
   *
   * @param claim completes "must", such as "keep values"
   */
  public void check(String subject, String claim, Consumer<Specimen> law) {
    RandomGenerator<Specimen> generator = laws.graphs().specimens().generator(laws.tries());
    Random random = new Random(laws.seed());
    Stream.concat(
            laws.regressions().stream().map(ShrinkableSpecimen::of),
            Stream.generate(() -> generator.next(random)).limit(laws.tries()))
        .forEachOrdered(
            candidate ->
                failure(candidate, law)
                    .ifPresent(
                        found -> {
                          throw report(subject + " must " + claim, shrink(found, law));
                        }));
  }

  /** Prints and returns on how many graphs something happens. Nothing may throw meanwhile. */
  public int count(String subject, String verb, Predicate<Specimen> happens) {
    List<Boolean> outcomes = new ArrayList<>();
    check(subject, "not fail", specimen -> outcomes.add(happens.test(specimen)));
    int count = Collections.frequency(outcomes, true);
    System.out.printf(
        Locale.ROOT, "%s %s %d of %d graphs%n", subject, verb, count, outcomes.size());
    return count;
  }

  /** Like {@link #count}, and fails if it never happens. */
  public void requireSome(String subject, String verb, Predicate<Specimen> happens) {
    require(
        count(subject, verb, happens) > 0,
        "%s %s no graph for %s, so its laws say nothing. Override graphs() to add a step that"
            + " builds what it looks for, or override target().",
        subject,
        verb,
        laws.target());
  }

  private record Failure(Shrinkable<Specimen> candidate, Throwable cause) {}

  private static Optional<Failure> failure(Shrinkable<Specimen> candidate, Consumer<Specimen> law) {
    try {
      law.accept(candidate.value());
      return Optional.empty();
    } catch (AssertionError | RuntimeException e) {
      return Optional.of(new Failure(candidate, e));
    }
  }

  private static Failure shrink(Failure first, Consumer<Specimen> law) {
    return Stream.iterate(
            Optional.of(first), Optional::isPresent, last -> smaller(last.orElseThrow(), law))
        .flatMap(Optional::stream)
        .reduce(first, (earlier, later) -> later);
  }

  private static Optional<Failure> smaller(Failure failure, Consumer<Specimen> law) {
    return failure.candidate().shrink().flatMap(next -> failure(next, law).stream()).findFirst();
  }

  private Counterexample report(String title, Failure failure) {
    Specimen specimen = failure.candidate().value();
    Throwable cause = failure.cause();
    boolean speaksForItself = cause instanceof AssertionError || cause instanceof TosailException;
    return new Counterexample(
        "%s: %s%nFound for %s with the seed %d. Specimen.parse reads the graph and its inputs:%n%n%s"
            .formatted(
                title,
                speaksForItself ? cause.getMessage() : cause,
                laws.target(),
                laws.seed(),
                specimen),
        specimen,
        cause);
  }
}
