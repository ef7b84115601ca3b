package dev.tosail.internal.cli;

import dev.tosail.compiler.ToolStatus;
import dev.tosail.compiler.Tosail;
import java.io.PrintWriter;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "setup",
    description = "Installs Arm's programs now, so that compiles work offline.")
final class SetupCommand extends Subcommand {
  @Option(
      names = "--target",
      paramLabel = "TARGET",
      description = "Installs only what this target needs. The default is all.")
  @Nullable String target;

  @Override
  void run(Tosail tosail, PrintWriter out, PrintWriter err) {
    tosail.installTools(Optional.ofNullable(target), err::println);
    List<ToolStatus> tools = tosail.examineTools(Optional.ofNullable(target));
    if (tools.isEmpty()) {
      out.println(Label.OK.before("there is nothing to install"));
    }
    DoctorCommand.report(tools, out, this);
  }
}
