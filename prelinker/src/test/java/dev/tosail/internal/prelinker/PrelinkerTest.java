package dev.tosail.internal.prelinker;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Supplier;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.MethodNode;

class PrelinkerTest {
  private static final String PACKAGE = "dev/tosail/internal/prelinker/";
  private static final LocalDateTime BUILT = LocalDateTime.of(2026, 1, 1, 0, 0);

  @TempDir Path folder;

  @Test
  void prelinkedCodeGivesWhatTheJdksLinkingGives() throws Exception {
    Path jar = idiomsIn(PACKAGE);
    prelink();

    try (URLClassLoader alone = new URLClassLoader(new URL[] {jar.toUri().toURL()}, null)) {
      Object prelinked = alone.loadClass(Idioms.class.getName()).getConstructor().newInstance();
      assertThat(((Supplier<?>) prelinked).get()).isEqualTo(new Idioms().get());
    }
  }

  @Test
  void onlyToStringAndSerializableLambdasAreLeftToTheJvm() throws Exception {
    Path jar = idiomsIn(PACKAGE);
    assertThat(sites(jar)).contains("metafactory get", "bootstrap equals", "bootstrap hashCode");

    prelink();

    assertThat(sites(jar)).containsOnly("altMetafactory get", "bootstrap toString");
  }

  @Test
  void theBuildStaysReproducible() throws Exception {
    Path jar = idiomsIn(PACKAGE);
    prelink();
    byte[] once = Files.readAllBytes(jar);

    prelink();

    assertThat(jar).hasBinaryContent(once);
    try (ZipFile zip = new ZipFile(jar.toFile())) {
      assertThat(zip.stream().map(ZipEntry::getTimeLocal)).containsOnly(BUILT);
    }
  }

  @Test
  void aLibrarysJarIsLeftAlone() throws Exception {
    Path jar = idiomsIn("org/library/");
    byte[] before = Files.readAllBytes(jar);

    prelink();

    assertThat(jar).hasBinaryContent(before);
  }

  private void prelink() throws IOException {
    Prelinker.main(new String[] {folder.toString()});
  }

  private Path idiomsIn(String prefix) throws Exception {
    Path jar = folder.resolve("idioms.jar");
    Path compiled = Path.of(Idioms.class.getResource("Idioms.class").toURI()).getParent();
    try (ZipOutputStream out = new ZipOutputStream(Files.newOutputStream(jar));
        DirectoryStream<Path> classes = Files.newDirectoryStream(compiled, "Idioms*")) {
      for (Path file : classes) {
        ZipEntry entry = new ZipEntry(prefix + file.getFileName());
        entry.setTimeLocal(BUILT);
        out.putNextEntry(entry);
        Files.copy(file, out);
      }
    }
    return jar;
  }

  private static List<String> sites(Path jar) throws IOException {
    List<String> sites = new ArrayList<>();
    try (ZipFile zip = new ZipFile(jar.toFile())) {
      for (ZipEntry entry : Collections.list(zip.entries())) {
        ClassNode type = new ClassNode();
        new ClassReader(zip.getInputStream(entry)).accept(type, 0);
        for (MethodNode method : type.methods) {
          for (AbstractInsnNode instruction : method.instructions) {
            if (instruction instanceof InvokeDynamicInsnNode site) {
              sites.add(site.bsm.getName() + " " + site.name);
            }
          }
        }
      }
    }
    return sites;
  }
}
