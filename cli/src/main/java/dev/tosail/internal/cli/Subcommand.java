package dev.tosail.internal.cli;

import dev.tosail.compiler.Tosail;
import java.io.PrintWriter;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** A command that works with the compiler and its plugins. */
abstract class Subcommand implements Runnable {
  @Spec CommandSpec spec = CommandSpec.create();
  @Mixin PluginOptions plugins = new PluginOptions();

  abstract void run(Tosail tosail, PrintWriter out, PrintWriter err);

  @Override
  public final void run() {
    run(plugins.load(), spec.commandLine().getOut(), spec.commandLine().getErr());
  }
}
