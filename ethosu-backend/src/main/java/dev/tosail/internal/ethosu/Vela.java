package dev.tosail.internal.ethosu;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Splitter;
import com.google.common.collect.Lists;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.spi.Target;
import dev.tosail.spi.Tools;
import dev.tosail.spi.TosailException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** One run of Arm's compiler for the Ethos-U, and what it left behind. */
final class Vela {
  static final Tools.Tool TOOL = new Tools.Tool("vela", "ethos-u-vela==5.2.0", "TOSAIL_VELA");

  private static final String INPUT = "region.tosa";
  private static final String ARCHIVE = "region_vela.npz";
  private static final String SUMMARY = "region_summary";
  private static final Pattern ERROR =
      Pattern.compile("(?m)^(?:\\w*Error|\\w*Exception|vela: error): *");

  private final Tools tools;
  private final Tools.Run run;

  private Vela(Tools tools, Tools.Run run) {
    this.tools = tools;
    this.run = run;
  }

  /** All that decides Vela's result besides the graph. */
  static List<String> flags(Target target) {
    Npu npu = Npu.of(target).orElseThrow();
    return List.of(
        "--accelerator-config=" + target.name(),
        "--config=Arm/vela.ini",
        "--output-format=raw",
        "--system-config=" + npu.systemConfig(),
        "--memory-mode=" + npu.memoryMode());
  }

  static Vela run(Tools tools, List<String> flags, byte[] tosa) {
    List<String> arguments = new ArrayList<>(flags);
    arguments.addAll(List.of("--output-dir=.", INPUT));
    return new Vela(tools, tools.run(TOOL, arguments, Map.of(INPUT, tosa)));
  }

  /** Why there is no program, in one line, if there is none. */
  Optional<String> failure() {
    if (run.exitCode() == 0 && run.files().containsKey(ARCHIVE)) {
      return Optional.empty();
    }
    // The last error ends a Python traceback, and may continue on the lines after it.
    return Optional.of(
        ERROR
            .matcher(run.output())
            .results()
            .reduce((earlier, later) -> later)
            .map(error -> run.output().substring(error.end()).strip())
            .map(reason -> "Vela says: " + reason.replaceAll("\\s+", " "))
            .orElse(
                "Vela ended with status "
                    + run.exitCode()
                    + ", and gave neither program nor reason"));
  }

  Blob blob() {
    return new Blob(
        bytes("cmd_data"),
        bytes("weight_data"),
        integers("scratch_shape").get(0),
        ports("input"),
        ports("output"));
  }

  /** Vela's estimate for one call. */
  OptionalLong cycles() {
    for (Map.Entry<String, byte[]> file : run.files().entrySet()) {
      if (file.getKey().startsWith(SUMMARY)) {
        List<List<String>> rows =
            new String(file.getValue(), StandardCharsets.UTF_8)
                .lines()
                .filter(line -> !line.isBlank())
                .map(Splitter.on(',')::splitToList)
                .toList();
        int column = rows.size() < 2 ? -1 : rows.get(0).indexOf("cycles_total");
        if (column >= 0) {
          return OptionalLong.of((long) Double.parseDouble(rows.get(1).get(column)));
        }
      }
    }
    return OptionalLong.empty();
  }

  private List<Blob.Port> ports(String side) {
    List<List<Integer>> shapes = Lists.partition(integers(side + "_shape"), Blob.Port.RANK);
    List<Integer> sizes = integers(side + "_elem_size");
    List<Integer> offsets = integers(side + "_offset");
    List<Integer> regions = integers(side + "_region");
    return IntStream.range(0, sizes.size())
        .mapToObj(
            i ->
                new Blob.Port(
                    new Shape(shapes.get(i)), sizes.get(i), offsets.get(i), regions.get(i)))
        .toList();
  }

  private List<Integer> integers(String name) {
    return Arrays.stream(array(name).longs()).mapToObj(Math::toIntExact).toList();
  }

  private ByteBuffer bytes(String name) {
    return ByteBuffer.wrap(array(name).borrowBytes());
  }

  private Tensor array(String name) {
    return tools
        .readArray(requireNonNull(run.files().get(ARCHIVE)), name)
        .orElseThrow(
            () ->
                new TosailException(
                    "Vela",
                    "its output lacks " + name,
                    "Unset " + TOOL.override() + ", or let it name " + TOOL.requirement()));
  }
}
