package dev.tosail.internal.cli;

import com.google.common.collect.Maps;
import dev.tosail.compiler.Tosail;
import java.io.PrintWriter;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** A command that works with the compiler and its plugins. */
abstract class Subcommand implements Callable<Integer> {
  @Spec CommandSpec spec = CommandSpec.create();
  @Mixin PluginOptions plugins = new PluginOptions();

  private int status = ExitStatus.SUCCESS;

  abstract void run(Tosail tosail, PrintWriter out, PrintWriter err);

  @Override
  public final Integer call() {
    run(plugins.load(), spec.commandLine().getOut(), spec.commandLine().getErr());
    return status;
  }

  /** Sets the exit status of a command that runs to its end. */
  final void exitWith(int code) {
    status = code;
  }

  /** The constant that an option's value spells, in any letter case. */
  final <E extends Enum<E>> E choose(String option, String given, E[] choices) {
    Map<String, E> spelled =
        Maps.uniqueIndex(
            List.of(choices), choice -> choice.name().toLowerCase(Locale.ROOT).replace('_', '-'));
    E chosen = spelled.get(given.toLowerCase(Locale.ROOT));
    if (chosen == null) {
      throw new ParameterException(
          spec.commandLine(),
          option + " must be " + String.join(" or ", spelled.keySet()) + ", not '" + given + "'");
    }
    return chosen;
  }
}
