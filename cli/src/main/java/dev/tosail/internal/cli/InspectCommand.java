package dev.tosail.internal.cli;

import dev.tosail.compiler.Tosail;
import java.io.PrintWriter;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "inspect",
    description =
        "Shows what is in a .pt2, .tosa, .pte or Vela's .tflite, command streams included.")
final class InspectCommand extends Subcommand {
  @Parameters(paramLabel = "FILE")
  Path file = Path.of("");

  @Override
  void run(Tosail tosail, PrintWriter out, PrintWriter err) {
    out.println(tosail.inspect(file).stripTrailing());
  }
}
