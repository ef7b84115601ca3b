package dev.tosail.internal.cli;

import dev.tosail.compiler.CompileOptions;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** What a compile strives for. */
final class GoalOptions {
  private static final Pattern BYTES =
      Pattern.compile("(\\d{1,12}) ?(?:([KM])i?)?B?", Pattern.CASE_INSENSITIVE);

  @Option(
      names = "--optimize",
      paramLabel = "speed|size",
      description = "The fewest cycles, which is the default, or the least RAM.")
  String optimize = "speed";

  @Option(
      names = "--sram-budget",
      paramLabel = "BYTES",
      converter = ByteCount.class,
      description = "The most RAM that the program may take, such as 512K or 2M.")
  @Nullable Long budget;

  @Option(
      names = "--effort",
      paramLabel = "default|max",
      description = "With max, tries doubtful forms through the back end, and keeps the best.")
  String effort = "default";

  CompileOptions applyTo(CompileOptions options, Subcommand command) {
    CompileOptions result =
        options
            .withGoal(command.choose("--optimize", optimize, CompileOptions.Goal.values()))
            .withEffort(command.choose("--effort", effort, CompileOptions.Effort.values()));
    return budget == null ? result : result.withSramBudget(budget);
  }

  static final class ByteCount implements ITypeConverter<Long> {
    @Override
    public Long convert(String text) {
      Matcher parts = BYTES.matcher(text);
      if (!parts.matches() || Long.parseLong(parts.group(1)) == 0) {
        throw new TypeConversionException(
            "'" + text + "' is no number of bytes. Write it like 200000, 512K or 2M");
      }
      String unit = parts.group(2);
      return Long.parseLong(parts.group(1))
          << (unit == null ? 0 : unit.equalsIgnoreCase("K") ? 10 : 20);
    }
  }
}
