package dev.tosail.integration;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.ObjectArrays;
import dev.tosail.compiler.Tosail;
import dev.tosail.internal.cli.Relaunch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The commands that look after an installation, in a process of their own and without bash. */
class InstallationTest {
  @TempDir Path folder;

  private Script tosail(String... arguments) throws IOException {
    String[] options = {
      "-cp",
      System.getProperty("java.class.path"),
      "-Dtosail.home=" + Path.of("../cli/src/dist").toAbsolutePath(),
      Relaunch.class.getName()
    };
    return new Script(
            folder,
            Path.of(System.getProperty("java.home"), "bin", "java"),
            ObjectArrays.concat(options, arguments, String.class))
        .with("TOSAIL_JAVA_OPTS", "-XX:TieredStopAtLevel=1")
        .with("TOSAIL_CACHE", folder.resolve("cache"));
  }

  @Test
  void theDoctorTellsWhatRunsAndWhatIsStillToInstall() throws Exception {
    Path vela = Script.write(folder.resolve("vela"), "#!/bin/sh\necho 4.0.0\n");
    Script.Outcome outcome = tosail("doctor").with("TOSAIL_VELA", vela).run();
    assertThat(outcome.status()).isZero();
    assertThat(outcome.err()).isEmpty();
    assertThat(outcome.out())
        .contains("ok: Java", "is " + vela, "version 4.0.0", "converter==0.11.0 is not installed")
        .doesNotContain("warning", "\u001b");
    assertThat(folder.resolve("cache")).doesNotExist();
  }

  @Test
  void theDoctorFailsOnWhatIsBrokenOrCannotBeInstalled() throws Exception {
    Path vela =
        Script.write(folder.resolve("vela"), "#!/bin/sh\necho No module named numpy; exit 4\n");
    Script.Outcome outcome = tosail("doctor").with("TOSAIL_VELA", vela).with("PATH", folder).run();
    assertThat(outcome.status()).isEqualTo(1);
    assertThat(outcome.out())
        .contains(
            "error: " + vela + ": it fails with status 4 (No module named numpy)",
            "it needs Python 3.10");
  }

  @Test
  void setupInstallsWhatATargetNeeds() {
    assertThat(Command.run("setup", "--target", "ethos-u55-128").out())
        .startsWith("ok: ethos-u-vela==5.2.0 is ")
        .hasLineCount(1);
    assertThat(Command.run("setup", "--target", "tosa-1.0+int").out())
        .contains("nothing to install");
  }

  @Test
  void bashCompletesCommandsOptionsAndTheirValues() throws Exception {
    Files.writeString(folder.resolve("completion"), Command.run("completion").out());
    String script =
        """
        source ./completion
        compopt() { :; }
        for line in 'doc' 'compile --req' 'compile --io q' 'check --target ethos-u65'; do
          COMP_LINE="tosail $line" COMP_WORDS=(tosail $line)
          COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
          _complete_tosail
          echo "${COMPREPLY[@]}"
        done
        """;
    assertThat(
            new Script(folder, Path.of("bash"), "-c", script)
                .run()
                .out()
                .lines()
                .map(String::strip))
        .containsExactly("doctor", "--require-npu", "quantized", "ethos-u65-256 ethos-u65-512");
  }

  @Test
  void theExamplesInTheHelpParse() {
    String help =
        Stream.of("check", "compile", "evaluate", "run")
            .map(command -> Command.run(command, "--help").out())
            .collect(joining());
    assertThat(
            (help + Command.run("--help").out())
                .replaceAll(" \\\\\\R +", " ")
                .lines()
                .filter(line -> line.startsWith("  tosail ")))
        .hasSizeGreaterThan(6)
        .allSatisfy(
            line ->
                assertThat(
                        Command.run((Object[]) line.substring("  tosail ".length()).split(" ", -1))
                            .status())
                    .isNotEqualTo(2));
    assertThat(Command.run()).isEqualTo(new Script.Outcome(2, "", Command.run("--help").out()));
    assertThat(Command.run("--version").out())
        .isEqualToIgnoringNewLines("tosail " + Tosail.version());
  }
}
