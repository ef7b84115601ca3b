package dev.tosail.internal.compiler;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tosail.spi.TosailException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class OutputFolderTest {
  private static final String PARTS = "model\\.\\d+\\.tosa";

  @TempDir Path folder;

  /** A program of some parts, all of which hold that number. */
  private static Map<String, byte[]> program(int parts) {
    Map<String, byte[]> files = new LinkedHashMap<>();
    for (int i = 0; i < parts; i++) {
      files.put("model." + i + ".tosa", new byte[] {(byte) parts});
    }
    files.put("model.pte", new byte[] {(byte) parts});
    return files;
  }

  private void requireOnly(Map<String, byte[]> files) {
    assertThat(folder.toFile().list()).containsExactlyInAnyOrderElementsOf(files.keySet());
    files.forEach((name, bytes) -> assertThat(folder.resolve(name)).hasBinaryContent(bytes));
  }

  @Test
  void aNewSetLeavesNothingOfTheOld() {
    OutputFolder.replace(folder, program(3), PARTS);
    OutputFolder.replace(folder, program(1), PARTS);
    requireOnly(program(1));
  }

  @Test
  void aFileThatCannotBeWrittenLeavesTheOldSet() {
    OutputFolder.replace(folder, program(3), PARTS);
    Map<String, byte[]> files = program(1);
    files.put("long".repeat(100), new byte[0]);
    assertThatThrownBy(() -> OutputFolder.replace(folder, files, PARTS))
        .isInstanceOf(TosailException.class)
        .hasMessageContaining("cannot write there");
    requireOnly(program(3));
  }

  @Test
  void aMoveThatFailsTakesBackThoseBeforeIt() {
    OutputFolder.replace(folder, program(3), PARTS);
    Map<String, byte[]> files = program(1);
    // This is staged beside the new files, and its move has no folder to go to.
    files.put("../old/nowhere", new byte[0]);
    assertThatThrownBy(() -> OutputFolder.replace(folder, files, PARTS))
        .hasCauseInstanceOf(NoSuchFileException.class);
    requireOnly(program(3));
  }

  @Test
  void aFolderWithAnOutputsNameIsKept() throws IOException {
    Path kept = Files.createDirectories(folder.resolve("model.pte/kept"));
    assertThatThrownBy(() -> OutputFolder.replace(folder, program(1), PARTS))
        .hasMessageContaining("the folder model.pte is in the way");
    assertThat(kept).exists();
    assertThat(folder.toFile().list()).containsExactly("model.pte");
  }

  @Test
  void clearsWhatAKilledWriterLeft() throws IOException {
    Files.createFile(folder.resolve(FolderLock.NAME));
    Path staged = Files.createDirectories(folder.resolve(OutputFolder.STAGING).resolve("old"));
    Files.createFile(staged.resolve("model.7.tosa"));
    OutputFolder.replace(folder, program(2), PARTS);
    requireOnly(program(2));
  }

  @Test
  void writersTakeTurns() throws Exception {
    ExecutorService threads = Executors.newFixedThreadPool(8);
    List<Future<?>> writes = new ArrayList<>();
    for (int i = 0; i < 64; i++) {
      Map<String, byte[]> files = program(1 + i % 8);
      writes.add(threads.submit(() -> OutputFolder.replace(folder, files, PARTS)));
    }
    threads.shutdown();
    for (Future<?> write : writes) {
      write.get();
    }
    requireOnly(program(Files.readAllBytes(folder.resolve("model.pte"))[0]));
  }
}
