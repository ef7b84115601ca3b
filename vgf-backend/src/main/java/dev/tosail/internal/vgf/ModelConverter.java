package dev.tosail.internal.vgf;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import dev.tosail.spi.Tools;
import dev.tosail.spi.TosailException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** Arm's compiler from TOSA to VGF, with the user's flags. */
final class ModelConverter {
  static final Tools.Tool TOOL =
      new Tools.Tool(
          "model-converter", "ai-ml-sdk-model-converter==0.11.0", "TOSAIL_MODEL_CONVERTER");

  /** The converter picks its reader by this extension. */
  private static final String INPUT = "region.tosa";

  private static final String OUTPUT = "region.vgf";
  private static final byte[] MAGIC = "VGF1".getBytes(StandardCharsets.US_ASCII);

  /** These also narrow a delegate's arguments, which the program would still pass as float32. */
  private static final Pattern NARROWS_ARGUMENTS =
      Pattern.compile("--type-narrowing[= ](full|partial)(?= |$)");

  private static final Pattern ERROR = Pattern.compile("(?im)\\berror: *(.+)$");
  private static final String BAD_COMMAND_LINE = "Error creating parser";

  private final List<String> flags;

  ModelConverter(String flags) {
    this.flags = Splitter.on(CharMatcher.whitespace()).omitEmptyStrings().splitToList(flags);
    if (NARROWS_ARGUMENTS.matcher(flags()).find()) {
      throw badFlags(
          "they would change the types of the delegate's inputs and outputs",
          "Use --type-narrowing full_preserve_io, or export the model in float16");
    }
  }

  String flags() {
    return String.join(" ", flags);
  }

  Tools.Run run(Tools tools, byte[] tosa) {
    List<String> arguments = new ArrayList<>(flags);
    arguments.addAll(List.of("-i", INPUT, "-o", OUTPUT));
    return tools.run(TOOL, arguments, Map.of(INPUT, tosa));
  }

  /**
   * The VGF file, unless the converter refused the graph.
   *
   * @throws TosailException if the flags are at fault, for which no layer should go to the CPU
   */
  Optional<byte[]> result(Tools.Run run) {
    if (run.output().contains(BAD_COMMAND_LINE)) {
      throw badFlags(run.output().lines().findFirst().orElseThrow(), "See model-converter --help");
    }
    byte[] file = run.files().get(OUTPUT);
    if (run.exitCode() != 0 || file == null) {
      return Optional.empty();
    }
    if (!Arrays.equals(Arrays.copyOf(file, MAGIC.length), MAGIC)) {
      throw badFlags(
          "the converter wrote no VGF file", "Leave out those that choose another format");
    }
    return Optional.of(file);
  }

  /** Why a run left no file, in one line. */
  static String reason(Tools.Run run) {
    return ERROR
        .matcher(run.output())
        .results()
        .findFirst()
        .map(error -> "the model converter says: " + error.group(1).strip())
        .orElse(
            "the model converter ended with status "
                + run.exitCode()
                + ", and gave neither file nor reason");
  }

  private TosailException badFlags(String cause, String remedy) {
    return new TosailException("the model converter's flags '" + flags() + "'", cause, remedy);
  }
}
