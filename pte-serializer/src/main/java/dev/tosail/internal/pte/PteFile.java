package dev.tosail.internal.pte;

import static java.util.stream.Collectors.joining;

import dev.tosail.ir.Delegate;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * What a {@code .pte} file holds, for people to read.
 *
 * @param methods in the file's order
 * @param delegates those of all methods, which the instructions refer to by their position here
 */
public record PteFile(List<Method> methods, List<Delegate> delegates) {
  /**
   * A method, with its values and instructions as text.
   *
   * @param name what the caller asks the runtime for
   * @param inputs the type of each input
   * @param outputs the type of each output, or its value if it is a number
   * @param instructions in order
   * @param plannedBytes the memory that the runtime needs for tensors
   */
  public record Method(
      String name,
      List<String> inputs,
      List<String> outputs,
      List<String> instructions,
      long plannedBytes) {
    private Stream<String> lines() {
      if (inputs.isEmpty() && instructions.isEmpty() && plannedBytes == 0) {
        return Stream.of("method " + name + " returns " + String.join(", ", outputs));
      }
      return Stream.of(
              Stream.of(
                  String.format(
                      Locale.ROOT, "method %s, %,d bytes of planned memory", name, plannedBytes)),
              numbered("  input ", inputs),
              numbered("  output ", outputs),
              numbered("  ", instructions))
          .flatMap(lines -> lines);
    }
  }

  /** The methods and the delegates, as lines of text. */
  public String describe() {
    return Stream.concat(
            methods.stream().flatMap(Method::lines),
            numbered("delegate ", delegates.stream().map(PteFile::describe).toList()))
        .collect(joining("\n", "", "\n"));
  }

  private static String describe(Delegate delegate) {
    return String.format(
            Locale.ROOT, "%s, %,d bytes", delegate.backendId(), delegate.blob().remaining())
        + delegate.compileSpecs().entrySet().stream()
            .map(
                spec ->
                    "\n  " + spec.getKey() + ": " + spec.getValue().replaceAll("\\p{Cntrl}", "?"))
            .collect(joining());
  }

  private static Stream<String> numbered(String label, List<String> items) {
    return IntStream.range(0, items.size()).mapToObj(i -> label + i + ": " + items.get(i));
  }
}
