package dev.tosail.internal.cli;

import dev.tosail.compiler.Tosail;
import java.io.PrintWriter;
import java.util.List;
import picocli.CommandLine.Command;

@Command(name = "plugins", description = "Lists the plugins that were found.")
final class PluginsCommand extends Subcommand {
  @Override
  void run(Tosail tosail, PrintWriter out, PrintWriter err) {
    List<Tosail.PluginInfo> found = tosail.plugins();
    int width = found.stream().mapToInt(plugin -> plugin.id().length()).max().orElse(2);
    String row = "%-" + width + "s  %-20s  %s%n";
    out.printf(row, "id", "kind", "jar");
    found.forEach(plugin -> out.printf(row, plugin.id(), plugin.kind(), plugin.jar()));
  }
}
