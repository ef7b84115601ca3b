package dev.tosail.internal.cli;

import com.google.common.base.Splitter;
import dev.tosail.compiler.Tosail;
import java.io.PrintWriter;
import java.util.List;
import java.util.regex.Pattern;
import picocli.AutoComplete;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

@Command(
    name = "completion",
    description = "Prints a script that completes commands, options and targets in bash and zsh.",
    footerHeading = "%nExample, for ~/.bashrc or ~/.zshrc:%n",
    footer = "  source <(tosail completion)")
final class CompletionCommand extends Subcommand {
  private static final Pattern WORD = Pattern.compile("[a-z][a-z0-9-]*");

  @Override
  void run(Tosail tosail, PrintWriter out, PrintWriter err) {
    CommandLine root = spec.root().commandLine();
    for (CommandLine command : root.getSubcommands().values()) {
      CommandSpec spec = command.getCommandSpec();
      for (OptionSpec option : List.copyOf(spec.options())) {
        List<String> values =
            option.paramLabel().equals("TARGET")
                ? tosail.targets()
                : spelledIn(option.paramLabel());
        if (!values.isEmpty() && option.group() == null) {
          spec.remove(option).addOption(option.toBuilder().completionCandidates(values).build());
        }
      }
    }
    out.print(AutoComplete.bash(root.getCommandName(), root));
  }

  /** The choices in a label such as {@code ID|all}. Words in capitals stand for something else. */
  private static List<String> spelledIn(String label) {
    return Splitter.on('|').splitToStream(label).filter(WORD.asMatchPredicate()).toList();
  }
}
