package dev.tosail.internal.cli;

import com.google.common.base.Splitter;
import dev.tosail.compiler.CompileOptions;
import dev.tosail.ir.Shape;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;

/** The model, and what is known of its inputs. */
final class ModelOptions {
  private static final String EXAMPLE = "example";
  private static final Pattern SHAPE = Pattern.compile("([^=]+)=([1-9]\\d*(?:[xX][1-9]\\d*)*)");

  @Parameters(paramLabel = "MODEL.pt2", description = "A model that torch.export.save wrote.")
  Path file = Path.of("");

  /** It is text, since a path would drop the slash that tells the folder example/ from the word. */
  @Option(
      names = "--calibration",
      paramLabel = "DATA",
      description =
          "Typical inputs: an .npz, .npy, .pt, .csv or .wav file, a folder of those, or of photos. The word example takes the archive's own example.")
  @Nullable String calibration;

  @Mixin PhotoOptions photos = new PhotoOptions();
  @Mixin AccuracyOptions accuracy = new AccuracyOptions();

  @Option(
      names = "--shape",
      paramLabel = "NAME=1x3x224x224",
      description = "Pins an input's dynamic axes. The default is the example's shape.")
  List<String> shapes = new ArrayList<>();

  CompileOptions applyTo(CompileOptions given, Subcommand command) {
    CompileOptions options = accuracy.applyTo(given, command);
    if (calibration != null) {
      if (accuracy.load != null) {
        throw new ParameterException(
            command.spec.commandLine(),
            "--load-calibration takes the place of --calibration, so give only one");
      }
      options = withCalibration(options, calibration, command);
    }
    if (photos.normalization != null) {
      options = options.withNormalization(photos.normalization);
    }
    for (String shape : shapes) {
      options = withShape(options, shape, command);
    }
    return options;
  }

  private static CompileOptions withCalibration(
      CompileOptions options, String given, Subcommand command) {
    if (given.equals(EXAMPLE)) {
      if (Files.exists(Path.of(EXAMPLE))) {
        command
            .spec
            .commandLine()
            .getErr()
            .println(
                Label.WARNING.before(
                    "--calibration example: this word takes the archive's own example, and not the file or folder of that name. For that, pass --calibration ./example."));
      }
      return options.withCalibrationOnExample();
    }
    try {
      return options.withCalibration(Path.of(given));
    } catch (InvalidPathException e) {
      throw new ParameterException(
          command.spec.commandLine(), "--calibration must be a path: " + e.getMessage(), e);
    }
  }

  private static CompileOptions withShape(
      CompileOptions options, String given, Subcommand command) {
    Matcher parts = SHAPE.matcher(given);
    if (!parts.matches()) {
      throw new ParameterException(
          command.spec.commandLine(),
          "--shape must be an input's name and sizes, as in x=1x3x224x224, not '" + given + "'");
    }
    try {
      return options.withShape(
          parts.group(1),
          new Shape(
              Splitter.onPattern("[xX]")
                  .splitToStream(parts.group(2))
                  .map(Integer::valueOf)
                  .toList()));
    } catch (IllegalArgumentException e) {
      throw new ParameterException(
          command.spec.commandLine(),
          "--shape "
              + given
              + " is too large: a tensor may have 2^31 - 1 elements, in 64 axes. Give smaller sizes",
          e);
    }
  }
}
