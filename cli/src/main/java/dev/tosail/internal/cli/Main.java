package dev.tosail.internal.cli;

import dev.tosail.spi.TosailException;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import org.slf4j.LoggerFactory;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/**
 * The {@code tosail} command. It exits with 0 on success, 1 on a failure, and 2 on a wrong command
 * line.
 */
@Command(
    name = "tosail",
    description = "Compiles PyTorch models for Arm's NPUs.",
    synopsisSubcommandLabel = "COMMAND",
    subcommands = {
      CompileCommand.class,
      EvaluateCommand.class,
      RunCommand.class,
      InspectCommand.class,
      OperatorsCommand.class,
      PipelineCommand.class,
      PluginsCommand.class
    })
public final class Main {
  private static final String LOG_LEVEL = "org.slf4j.simpleLogger.defaultLogLevel";

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = ScopeType.INHERIT,
      description = "Shows this help.")
  boolean help;

  private Main() {}

  @Option(
      names = "--debug",
      scope = ScopeType.INHERIT,
      description = "Logs each step, and the stack trace of a failure.")
  void setDebug(boolean debug) {
    if (debug) {
      System.setProperty(LOG_LEVEL, "debug");
    }
  }

  public static void main(String[] args) {
    System.exit(
        run(
            new PrintWriter(System.out, true, StandardCharsets.UTF_8),
            new PrintWriter(System.err, true, StandardCharsets.UTF_8),
            args));
  }

  /** Runs a command line, and returns its exit status. */
  public static int run(PrintWriter out, PrintWriter err, String... args) {
    CommandLine command =
        new CommandLine(new Main())
            .setOut(out)
            .setErr(err)
            .setExpandAtFiles(false)
            .setParameterExceptionHandler((e, unused) -> misuse(e, err))
            .setExecutionExceptionHandler((e, unused, parsed) -> failure(e, err));
    try {
      return command.execute(args);
    } catch (OutOfMemoryError e) {
      err.println(
          "error: the Java heap is too small for this model. Enlarge it, for example with"
              + " TOSAIL_JAVA_OPTS=-Xmx8g.");
      return CommandLine.ExitCode.SOFTWARE;
    } finally {
      out.flush();
      err.flush();
    }
  }

  private static int misuse(ParameterException e, PrintWriter err) {
    err.println("error: " + e.getMessage());
    UnmatchedArgumentException.printSuggestions(e, err);
    err.println("See '" + e.getCommandLine().getCommandSpec().qualifiedName() + " --help'.");
    return CommandLine.ExitCode.USAGE;
  }

  private static int failure(Exception e, PrintWriter err) {
    LoggerFactory.getLogger(Main.class).debug("The command failed", e);
    err.println(
        "error: "
            + (e instanceof TosailException
                ? e.getMessage()
                : "Tosail has a fault: " + e + ". Please report it, with the output of --debug."));
    return CommandLine.ExitCode.SOFTWARE;
  }
}
