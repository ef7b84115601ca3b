package dev.tosail.integration;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Maps;
import com.google.common.hash.Hashing;
import dev.tosail.compiler.CompileOptions;
import dev.tosail.compiler.CompiledProgram;
import dev.tosail.compiler.Tosail;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** No command changes or removes a file that it did not write. */
class UsersFilesTest {
  private static final String TOSA = "tosa-1.0+int";
  private static final String MANIFEST = ".tosail-manifest";
  private static final Path MODEL = Command.example("probe", "model.pt2");
  private static final Path DATA = Command.example("probe", "calibration.npz");
  private static final Path RELEASED =
      Script.REPOSITORY.resolve("integration-tests/src/test/resources/programs/probe-u55-folder");

  @TempDir Path folder;
  @TempDir Path models;

  private Path model(String stem) throws IOException {
    Path file = models.resolve(stem + ".pt2");
    return Files.exists(file) ? file : Files.copy(MODEL, file);
  }

  private Script.Outcome compile(String stem, Object... more) throws IOException {
    return Command.run(
        Stream.concat(
                Stream.of(
                    "compile", model(stem), "--target", TOSA, "--output", folder, "--calibration"),
                Stream.concat(Stream.of(DATA), Stream.of(more)))
            .toArray());
  }

  private void compiles(String stem, Object... more) throws IOException {
    Script.Outcome outcome = compile(stem, more);
    assertThat(outcome.status()).as(outcome.err()).isZero();
  }

  /** What each file in the folder and below it holds, or links to. */
  private Map<String, String> contents() throws IOException {
    Map<String, String> contents = new TreeMap<>();
    try (Stream<Path> files = Files.walk(folder)) {
      for (Path file : files.filter(f -> !Files.isDirectory(f, NOFOLLOW_LINKS)).toList()) {
        contents.put(folder.relativize(file).toString(), contentsOf(file));
      }
    }
    return contents;
  }

  private static String contentsOf(Path file) throws IOException {
    return Files.isSymbolicLink(file)
        ? "-> " + Files.readSymbolicLink(file)
        : Hashing.sha256().hashBytes(Files.readAllBytes(file)).toString();
  }

  private interface Attempt {
    Script.Outcome run() throws IOException;
  }

  private void requireRefused(Attempt attempt, String... message) throws IOException {
    Map<String, String> before = contents();
    Script.Outcome outcome = attempt.run();
    assertThat(outcome.err()).contains(message);
    assertThat(outcome.status()).isEqualTo(1);
    assertThat(contents()).isEqualTo(before);
  }

  private Path write(String name) throws IOException {
    Files.createDirectories(folder.resolve(name).getParent());
    return Files.writeString(folder.resolve(name), "the user's own " + name);
  }

  private void copyReleasedFolder() throws IOException {
    try (Stream<Path> files = Files.walk(RELEASED)) {
      for (Path file : files.skip(1).toList()) {
        Files.copy(file, folder.resolve(RELEASED.relativize(file)));
      }
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "model.pte",
        "model.ir",
        "model.3.tosa",
        "model_program.c",
        "model_kernels.txt",
        "report.html",
        "report.json",
        "ir/007-quantize.ir",
        MANIFEST
      })
  void aFileInTheWayIsNamedBeforeTheModelIsRead(String name) throws IOException {
    write(name);
    Files.writeString(models.resolve("model.pt2"), "no archive");
    requireRefused(
        () -> compile("model", "--emit=c", "--dump-after=quantize"), name + ": it is", "Move or");
  }

  @Test
  void filesThatAreNotInTheWayStay() throws IOException {
    for (String name :
        List.of("model_program.c", "model_golden.c", "model.0.origins.json", "ir/001-notes.ir")) {
      write(name);
    }
    Map<String, String> before = contents();
    compiles("model", "--dump-after=all");
    compiles("model", "--dump-after=quantize");
    assertThat(contents()).containsAllEntriesOf(before);
  }

  @Test
  void anEditedFileIsTheUsers() throws IOException {
    compiles("model", "--emit=c");
    Files.writeString(folder.resolve("model_golden.c"), "int mine;\n", StandardOpenOption.APPEND);
    requireRefused(() -> compile("model"), "model_golden.c: it has changed since");
    Files.delete(folder.resolve("model_golden.c"));
    compiles("model");

    Files.delete(folder.resolve("report.html"));
    Files.writeString(folder.resolve("report.json"), "\n", StandardOpenOption.APPEND);
    requireRefused(() -> compile("model"), "report.json: it has changed since");
  }

  @Test
  void theLibraryChecksAsItWrites() throws IOException {
    CompiledProgram program =
        Tosail.create().compile(MODEL, CompileOptions.forTarget(TOSA).withCalibration(DATA));
    write("model.0.tosa");
    write("report.html");
    Map<String, String> before = contents();
    assertThatThrownBy(() -> program.writeTo(folder))
        .hasMessageContainingAll("model.0.tosa: it is in the way", "Also in the way: report.html");
    assertThat(contents()).isEqualTo(before);
  }

  @ParameterizedTest
  @CsvSource({"kws-v1, kws_v1", "模型, 检测"})
  void aSecondModelHasItsOwnReportAndNotTheFirstOnesNamesInC(String first, String second)
      throws IOException {
    compiles(first, "--emit=c");
    Map<String, String> firsts = Maps.filterKeys(contents(), name -> !name.equals(MANIFEST));
    requireRefused(() -> compile(second, "--emit=c"), "it belongs to " + first + ".pte", "Rename");
    assertThat(compile(second).out()).contains(folder.resolve(second + ".report.html").toString());
    assertThat(compile(second, "--json").out())
        .contains("\"page\" : \"" + second + ".report.html\"")
        .isEqualTo(Files.readString(folder.resolve(second + ".report.json")));
    assertThat(contents()).containsAllEntriesOf(firsts);
    assertThat(compile(first).out()).contains(folder.resolve("report.html").toString());
  }

  /** A hard link stands in for a file system on which both names are one file. */
  @Test
  void aNameInAnotherCaseIsAnotherModels() throws IOException {
    compiles("model");
    if (!Files.exists(folder.resolve("Model.pte"))) {
      Files.createLink(folder.resolve("Model.pte"), folder.resolve("model.pte"));
    }
    requireRefused(() -> compile("Model"), "Model.pte: it is in the way");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "report.json", "report.html", "model.pte", "model.ir"})
  void theFirstReleasesFolderIsOursEvenWithoutOneOfItsFiles(String gone) throws IOException {
    copyReleasedFolder();
    if (!gone.isEmpty()) {
      Files.delete(folder.resolve(gone));
    }
    compiles("model", "--dump-after=canonicalize");
    assertThat(Command.filesIn(folder))
        .containsExactly(
            MANIFEST, "ir", "model.0.tosa", "model.ir", "model.pte", "report.html", "report.json");
    assertThat(Command.filesIn(folder.resolve("ir"))).noneMatch(name -> name.contains("quantize"));
  }

  @Test
  void theFirstReleasesProgramIsOursWithoutItsReport() throws IOException {
    copyReleasedFolder();
    Files.delete(folder.resolve("report.json"));
    Files.delete(folder.resolve("report.html"));
    compiles("other");
    requireRefused(() -> compile("模型", "--emit=c"), "it belongs to model.pte");
    compiles("model");
    assertThat(Command.filesIn(folder))
        .contains("model.report.html")
        .noneMatch(name -> name.startsWith("model_"));
  }

  @Test
  void theFirstReleaseMayWriteBetweenTwoCompiles() throws IOException {
    compiles("model");
    for (String name : Command.filesIn(folder)) {
      if (!name.equals(MANIFEST)) {
        Files.delete(folder.resolve(name));
      }
    }
    copyReleasedFolder();
    compiles("model");
    assertThat(Command.filesIn(folder)).noneMatch(name -> name.startsWith("model_"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "model.pte",
        "model.ir",
        "model.0.tosa",
        "model.1.tosa",
        "model_golden.c",
        "model_kernels.txt",
        "report.html",
        "report.json"
      })
  void aUsersFileAmongTheFirstReleasesIsKept(String name) throws IOException {
    copyReleasedFolder();
    write(name);
    requireRefused(() -> compile("model", "--emit=c"), name + ": it is in the way");
  }

  @Test
  void noOutputIsAnInputByAnyPathOrLink() throws IOException {
    Path saved = folder.resolve("saved");
    Path data = Files.copy(DATA, Files.createDirectory(folder.resolve("data")).resolve("x.npz"));
    Path program = folder.resolve("model.pte");
    compiles("model", "--save-calibration", saved);
    compiles("model", "--save-calibration", saved);
    for (Path output :
        List.of(
            data,
            folder.resolve("data/../data/x.npz"),
            Files.createSymbolicLink(folder.resolve("soft"), data),
            Files.createLink(folder.resolve("hard"), data),
            Files.createSymbolicLink(folder.resolve("via"), data.getParent()).resolve("x.npz"))) {
      for (Path input : List.of(data, data.getParent())) {
        requireRefused(
            () -> Command.run("run", program, "--input", input, "--output", output),
            "this output would replace");
      }
      requireRefused(
          () -> compile("model", "--test", data, "--save-calibration", output),
          "would replace the input " + data);
    }
    requireRefused(
        () -> Command.run("run", program, "--input", data, "--output", program), "the input");
    Path model = Files.copy(MODEL, folder.resolve("copy.pt2"));
    requireRefused(
        () -> Command.run("check", model, "--target", TOSA, "--save-calibration", model),
        "the input");
    requireRefused(
        () ->
            Command.run(
                "check",
                model,
                "--target=" + TOSA,
                "--load-calibration=" + saved,
                "--save-calibration=" + saved),
        "the input");
    Path descriptor =
        Files.writeString(
            models.resolve("saving.yaml"),
            "version: 1\nextends: default\nconfigure: {quantize: {save-calibration: '%s'}}\n"
                .formatted(data));
    requireRefused(() -> compile("model", "--pipeline", descriptor), "is not a calibration");
    requireRefused(
        () -> compile("other", "--save-calibration", folder.resolve("other.pte")),
        "one of the program's files");
  }

  @Test
  void aRunReplacesAnEmptyFileAndEarlierResults() throws IOException {
    compiles("model");
    Path results = Files.createFile(folder.resolve("y.npz"));
    Attempt run =
        () -> Command.run("run", folder.resolve("model.pte"), "--input", DATA, "--output", results);
    assertThat(run.run().status()).isZero();
    assertThat(run.run().status()).isZero();
    Files.write(results, Files.readAllBytes(DATA));
    requireRefused(run, "y.npz: it is in the way, and is not a file of results");
  }

  @Test
  void aFolderCalledExampleIsAPath() {
    assertThat(Command.run("check", MODEL, "--target", TOSA, "--calibration", "example/").err())
        .contains("example: there is no such file");
  }

  /** The user and the commands take random turns in one folder. */
  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3, 4, 5, 6})
  void noCommandChangesOrRemovesAFileThatItDidNotWrite(long seed) throws IOException {
    Random dice = new Random(seed * 0x9E3779B97F4A7C15L);
    if (seed % 2 == 0) {
      copyReleasedFolder();
    }
    List<String> stems = List.of("model", "Model", "model.0", "report");
    List<String> names = new ArrayList<>(List.of("report.json", "report.html", "y.npz", "saved"));
    names.addAll(List.of("ir/009-quantize.ir", "ir/001-mine.ir", "model_kernels.txt"));
    for (String suffix :
        List.of(".pte", ".ir", ".0.tosa", ".3.tosa", ".report.json", "_golden.c")) {
      stems.forEach(stem -> names.add(stem + suffix));
    }
    Map<String, String> users = new HashMap<>();
    int successes = 0;
    int refusals = 0;
    for (int turn = 0; turn < 30; turn++) {
      String name = pick(dice, dice.nextBoolean() ? names : List.copyOf(names.subList(0, 7)));
      Path file = folder.resolve(name);
      Files.createDirectories(file.getParent());
      Files.deleteIfExists(file);
      if (dice.nextInt(4) == 0) {
        Files.createSymbolicLink(file, folder.resolve(pick(dice, names)));
      } else {
        Files.writeString(file, "turn " + turn);
      }
      users.put(name, contentsOf(file));

      Map<String, String> before = contents();
      String stem = pick(dice, stems);
      Path output = folder.resolve(pick(dice, names));
      Script.Outcome outcome =
          switch (dice.nextInt(7)) {
            case 0 -> compile(stem);
            case 1 -> compile(stem, "--emit=c", "--tosa-debug=json");
            case 2 -> compile(stem, "--dump-after=quantize");
            case 3 -> compile(stem, "--save-calibration", output);
            case 4 ->
                Command.run("check", model(stem), "--target", TOSA, "--save-calibration", output);
            case 5 ->
                Command.run(
                    "evaluate",
                    model(stem),
                    "--target=" + TOSA,
                    "--calibration=" + DATA,
                    "--test=" + DATA,
                    "--save-calibration=" + output);
            default ->
                Command.run(
                    "run", RELEASED.resolve("model.pte"), "--input", DATA, "--output", output);
          };
      assertThat(contents()).as("turn %s: %s", turn, outcome).containsAllEntriesOf(users);
      if (outcome.status() == 0) {
        successes++;
      } else {
        refusals++;
        assertThat(outcome.err())
            .containsAnyOf("in the way", "has changed", "belongs to", "name too");
        assertThat(contents()).as("turn %s: %s", turn, outcome).isEqualTo(before);
        // The user follows the remedy, so that later commands get further.
        for (String own : List.copyOf(users.keySet())) {
          if (outcome.err().contains(own)) {
            Files.deleteIfExists(folder.resolve(own));
            users.remove(own);
          }
        }
      }
    }
    assertThat(successes).isGreaterThan(5);
    assertThat(refusals).isGreaterThan(5);
  }

  private static String pick(Random dice, List<String> choices) {
    return choices.get(dice.nextInt(choices.size()));
  }
}
