package dev.tosail.integration;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tosail.integration.Script.Outcome;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * The repository's {@code ./tosail}, with a stand-in for Maven that builds an echo of the sources.
 */
class CheckoutLauncherTest {
  private static final String MAVEN =
      """
      #!/bin/sh
      echo build >> "$BUILD_LOG"
      echo chatter
      sleep "${BUILD_SECONDS:-0}"
      if grep -rl broken "$PWD/group/module/src"; then exit 1; fi
      mkdir -p cli/target/tosail/bin
      printf '#!/bin/sh\\necho %s "$PWD" "$@"; exit 7\\n' "$(cat group/module/src/main/*)" > cli/target/tosail/bin/tosail
      chmod +x cli/target/tosail/bin/tosail
      """;

  @TempDir private Path folder;
  private Path root;
  private Path module;

  @BeforeEach
  void checkOut() throws IOException {
    folder = folder.toRealPath();
    root = folder.resolve("a checkout");
    module = root.resolve("group/module");
    Script.write(root.resolve("tosail"), Files.readString(Script.REPOSITORY.resolve("tosail")));
    Script.write(root.resolve(".mvn/jvm.config"), "");
    Script.write(root.resolve("pom.xml"), "");
    Script.write(module.resolve("pom.xml"), "");
    Script.write(module.resolve("src/main/A.java"), "a");
    Script.write(folder.resolve("tools/mvn"), MAVEN);
  }

  @Test
  void buildsQuietlyAndRunsInTheCallersDirectory() throws Exception {
    assertThat(tosail().run()).isEqualTo(outcomeOf("a"));
  }

  @Test
  void rebuildsWhenASourceIsChangedAddedOrRemoved() throws Exception {
    tosail().run();
    Script.write(module.resolve("src/main/A.java"), "c");
    assertThat(tosail().run()).isEqualTo(outcomeOf("c"));
    Script.write(module.resolve("src/main/B.java"), "b");
    assertThat(tosail().run()).isEqualTo(outcomeOf("cb"));
    Files.delete(module.resolve("src/main/A.java"));
    assertThat(tosail().run()).isEqualTo(outcomeOf("b"));
    Script.write(module.resolve("pom.xml"), "changed");
    tosail().run();
    assertThat(builds()).isEqualTo(5);
  }

  @Test
  void doesNotRebuildForOtherFiles() throws Exception {
    tosail().run();
    Script.write(module.resolve("src/test/ATest.java"), "test");
    Script.write(root.resolve("README.md"), "text");
    tosail().run();
    assertThat(builds()).isEqualTo(1);
  }

  @Test
  void leavesAnEarlierBuildInPlace() throws Exception {
    tosail().run();
    Path earlier = root.resolve(".build/current").toRealPath();
    Script.write(module.resolve("src/main/A.java"), "c");
    tosail().run();
    assertThat(new Script(folder, earlier.resolve("bin/tosail"), "x").run())
        .isEqualTo(outcomeOf("a"));
  }

  @Test
  void buildsOnceForTwoCallsAtOnce() throws Exception {
    Script first = tosail().with("BUILD_SECONDS", 1);
    Process running = first.builder().start();
    assertThat(tosail().with("BUILD_SECONDS", 1).run()).isEqualTo(outcomeOf("a"));
    assertThat(first.outcome(running)).isEqualTo(outcomeOf("a"));
    assertThat(builds()).isEqualTo(1);
  }

  @Test
  void breaksTheLockOfADeadProcess() throws Exception {
    Process dead = new ProcessBuilder("true").start();
    dead.waitFor();
    Files.createSymbolicLink(
        Files.createDirectory(root.resolve(".build")).resolve("lock"),
        Path.of(Long.toString(dead.pid())));
    assertThat(tosail().run()).isEqualTo(outcomeOf("a"));
  }

  @Test
  void showsAFailedBuildAndRunsNoOldOne() throws Exception {
    tosail().run();
    Path source = Script.write(module.resolve("src/main/A.java"), "broken");
    Outcome outcome = tosail().run();
    assertThat(outcome.status()).isEqualTo(1);
    assertThat(outcome.out()).isEmpty();
    assertThat(outcome.err()).contains(source.toString(), "the build failed");
    assertThat(root.resolve(".build")).isDirectoryNotContaining("glob:**/{lock,work-*}");
  }

  private Script tosail() throws IOException {
    return new Script(folder, root.resolve("tosail"), "x")
        .with("PATH", folder.resolve("tools") + ":" + System.getenv("PATH"))
        .with("BUILD_LOG", folder.resolve("builds"));
  }

  private Outcome outcomeOf(String sources) {
    return new Outcome(7, sources + " " + folder + " x\n", "");
  }

  private int builds() throws IOException {
    return Files.readAllLines(folder.resolve("builds")).size();
  }
}
