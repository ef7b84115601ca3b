package dev.tosail.internal.core;

import static dev.tosail.internal.core.NpzFiles.npy;
import static dev.tosail.internal.core.NpzFiles.npz;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.tosail.spi.Tools;
import dev.tosail.spi.TosailException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.zip.ZipEntry;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Shell scripts stand in for the tool, and for Python with its venv and pip. */
class ExternalToolsTest {
  private static final Tools.Tool TOOL = new Tools.Tool("acme", "acme-tool==1.0", "ACME");

  @TempDir Path folder;
  private final List<String> notices = Collections.synchronizedList(new ArrayList<>());
  private final Map<String, String> environment = new HashMap<>();

  private Path script(String name, String body) throws IOException {
    Path file =
        Files.writeString(folder.resolve(name), "#!/bin/sh\nPATH=/usr/bin:/bin\n" + body + "\n");
    assertThat(file.toFile().setExecutable(true)).isTrue();
    return file;
  }

  private void providePython(String versionTest, String pip) throws IOException {
    script("tool", "echo installed");
    script(
        "python3",
        """
        case "$1 $2" in
          "-m venv") mkdir -p "$3/bin" && cp "$0" "$3/bin/python" ;;
          "-m pip") %s ;;
          *) %s ;;
        esac
        """
            .formatted(pip, versionTest));
    environment.put("PATH", folder.toString());
    environment.put("XDG_CACHE_HOME", folder.toString());
  }

  private Tools.Run run(Duration patience, String... arguments) {
    return new ExternalTools(notices::add, environment, patience)
        .run(TOOL, List.of(arguments), Map.of("in.bin", new byte[] {7}));
  }

  private Tools.Run run(String... arguments) {
    return run(Duration.ofHours(1), arguments);
  }

  @Test
  void runsTheUsersOwnCopyInAFreshFolder() throws IOException {
    environment.put(
        "ACME",
        script("own", "pwd; echo \"$1\" >&2; mkdir out; cp in.bin out/copy; exit 3").toString());
    Tools.Run run = run("two words; $HOME");
    List<String> lines = run.output().lines().toList();
    assertThat(run.exitCode()).isEqualTo(3);
    assertThat(lines.get(1)).isEqualTo("two words; $HOME");
    assertThat(run.files()).containsOnlyKeys("out/copy");
    assertThat(run.files().get("out/copy")).containsExactly(7);
    assertThat(Path.of(lines.get(0)).getParent()).doesNotExist();
    assertThat(notices).singleElement().asString().contains("acme of an unknown version");
  }

  @Test
  void tellsOnceOfACopyOfAnotherVersion() throws IOException {
    String pinned = TOOL.requirement().replaceFirst(".*==", "");
    for (String version : List.of(pinned, pinned + ".7")) {
      environment.put("ACME", script("own", "echo " + version).toString());
      Tools tools = new ExternalTools(notices::add, environment, Duration.ofHours(1));
      tools.run(TOOL, List.of(), Map.of());
      tools.run(TOOL, List.of(), Map.of());
    }
    assertThat(notices).singleElement().asString().contains("version " + pinned + ".7");
  }

  @Test
  void takesItsPatienceFromTheEnvironment() {
    assertThat(ExternalTools.patience(Map.of("TOSAIL_TOOL_TIMEOUT", "5"))).hasSeconds(5);
    assertThatThrownBy(() -> ExternalTools.patience(Map.of("TOSAIL_TOOL_TIMEOUT", "soon")))
        .hasMessageContaining("Give a number of seconds");
  }

  @Test
  void refusesAnOverrideThatIsNoProgram() {
    environment.put("ACME", folder.resolve("gone").toString());
    assertThatThrownBy(this::run)
        .hasMessageContainingAll("ACME: ", "gone is not an executable file");
  }

  @Test
  void installsOnceForManyThreadsAndAgainAfterAnUnfinishedInstallation() throws IOException {
    providePython("true", "cp '" + folder + "/tool' \"$(dirname \"$0\")/acme\"");
    assertThat(IntStream.range(0, 4).parallel().mapToObj(i -> run().output()))
        .containsOnly("installed\n");
    assertThat(notices).singleElement().asString().startsWith("Installing acme-tool==1.0");
    Files.delete(folder.resolve("tosail/tools/acme-tool-1.0/installed"));
    run();
    assertThat(notices).hasSize(2);
  }

  @Test
  void explainsAFailureOfPipAndLeavesNothingBehind() throws IOException {
    providePython("true", "echo no route to the index; exit 1");
    assertThatThrownBy(this::run)
        .isInstanceOf(TosailException.class)
        .hasMessageContainingAll(
            "acme-tool==1.0: pip cannot install it", "no route to the index", "set ACME");
    assertThat(folder.resolve("tosail/tools/acme-tool-1.0")).doesNotExist();
  }

  @Test
  void explainsAPythonThatIsTooOld() throws IOException {
    providePython("false", "true");
    assertThatThrownBy(this::run).hasMessageContaining("Python 3.10 or later");
  }

  @Test
  void aKillOrAFullDiskIsNoVerdictOnTheInputButACrashIs() throws IOException {
    environment.put("ACME", script("own", "[ $1 = --version ] || eval \"$1\"").toString());
    assertThatThrownBy(() -> run("kill -KILL $$")).hasMessageContaining("it was killed");
    assertThatThrownBy(() -> run("echo OSError: No space left on device; exit 1"))
        .hasMessageContaining("No space left on device")
        .hasMessageContaining("has room");
    assertThat(run("ulimit -c 0; kill -SEGV $$").exitCode()).isEqualTo(139);
  }

  @Test
  void stopsAProgramThatHangs() throws IOException {
    environment.put("ACME", script("own", "exec sleep 1000").toString());
    assertThatThrownBy(() -> run(Duration.ZERO)).hasMessageContaining("it seems to hang");
    assertThat(ProcessHandle.current().children()).isEmpty();
  }

  @Test
  void stopsTheProgramWhenInterrupted() throws IOException {
    environment.put("ACME", script("own", "exec sleep 1000").toString());
    Thread.currentThread().interrupt();
    Throwable thrown = catchThrowable(this::run);
    assertThat(Thread.interrupted()).isTrue();
    assertThat(thrown).hasMessageContaining("it was interrupted");
    assertThat(ProcessHandle.current().children()).isEmpty();
  }

  @Test
  void readsAnArrayOfAnNpz() throws IOException {
    Tools tools = new ExternalTools(notices::add);
    byte[] file =
        npz(
            ZipEntry.DEFLATED,
            Map.of(
                "size", npy("<u4", "", new byte[] {-1, -1, -1, -1}),
                "grid", npy("|i1", true, "2, 3", new byte[] {1, 4, 2, 5, 3, 6})));
    assertThat(tools.readArray(file, "size").orElseThrow().longs()).containsExactly(0xffffffffL);
    assertThat(tools.readArray(file, "grid").orElseThrow().longs())
        .containsExactly(1, 2, 3, 4, 5, 6);
    assertThat(tools.readArray(file, "other")).isEmpty();
  }
}
