package dev.tosail.internal.cli;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.Splitter;
import dev.tosail.compiler.Normalization;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** How photos become a model's input. */
final class PhotoOptions {
  @Option(
      names = "--normalize",
      paramLabel = "imagenet|LOW..HIGH|MEAN:STD",
      converter = Parser.class,
      description = "How the model takes photos, such as 0..1 or 0.5,0.5,0.5:0.2,0.2,0.2.")
  @Nullable Normalization normalization;

  static final class Parser implements ITypeConverter<Normalization> {
    @Override
    public Normalization convert(String given) {
      if (given.equalsIgnoreCase("imagenet")) {
        return Normalization.IMAGENET;
      }
      try {
        List<String> range = Splitter.on("..").splitToList(given);
        if (range.size() == 2) {
          return Normalization.toRange(
              Double.parseDouble(range.get(0)), Double.parseDouble(range.get(1)));
        }
        List<String> parts = Splitter.on(':').splitToList(given);
        checkArgument(parts.size() == 2);
        return new Normalization(numbers(parts.get(0)), numbers(parts.get(1)));
      } catch (IllegalArgumentException e) {
        throw new TypeConversionException(
            "expected imagenet, a rising range such as -1..1, or 1 or 3 means and as many positive"
                + " deviations such as 0.13:0.31, not '"
                + given
                + "'");
      }
    }

    private static List<Double> numbers(String list) {
      return Splitter.on(',').splitToStream(list).map(Double::valueOf).toList();
    }
  }
}
