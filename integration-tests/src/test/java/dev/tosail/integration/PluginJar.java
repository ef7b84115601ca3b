package dev.tosail.integration;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tosail.spi.Plugin;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.jar.Attributes;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import javax.tools.ToolProvider;

/**
 * A stranger's jar with one plugin, whose class is nowhere else.
 *
 * @param id the plugin's id
 * @param kind the interface that it implements
 * @param members the source of its class's body, apart from {@code id()}
 */
record PluginJar(String id, Class<? extends Plugin> kind, String members) {
  static final String CLASS = "Stranger";

  private static final String SOURCE =
      """
      import dev.tosail.ir.*;
      import dev.tosail.ops.*;
      import dev.tosail.ops.tosa.*;
      import dev.tosail.spi.*;
      import java.util.*;
      public class %s implements %s {
        public String id() { return "%s"; }
        %s
      }
      class Missing { static void call() {} }
      """;

  Path writeTo(Path folder) throws IOException {
    return writeTo(folder, "1");
  }

  /** The class {@code Missing} is left out, like a dependency that was not shipped. */
  Path writeTo(Path folder, String apiVersion) throws IOException {
    Path classes = compile(Files.createTempDirectory(folder, "classes"));
    Manifest manifest = new Manifest();
    manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
    manifest.getMainAttributes().putValue("Tosail-Api-Version", apiVersion);
    Path file = folder.resolve("stranger.jar");
    try (JarOutputStream jar = new JarOutputStream(Files.newOutputStream(file), manifest);
        DirectoryStream<Path> shipped = Files.newDirectoryStream(classes, CLASS + "*.class")) {
      jar.putNextEntry(new JarEntry("META-INF/services/" + kind.getName()));
      jar.write(CLASS.getBytes(StandardCharsets.UTF_8));
      for (Path member : shipped) {
        jar.putNextEntry(new JarEntry(member.getFileName().toString()));
        Files.copy(member, jar);
      }
    }
    return file;
  }

  private Path compile(Path folder) throws IOException {
    Path source = folder.resolve(CLASS + ".java");
    Files.writeString(source, SOURCE.formatted(CLASS, kind.getSimpleName(), id, members));
    ByteArrayOutputStream messages = new ByteArrayOutputStream();
    int status =
        ToolProvider.getSystemJavaCompiler()
            .run(null, messages, messages, "-proc:none", source.toString());
    assertThat(status).as(messages.toString(StandardCharsets.UTF_8)).isZero();
    return folder;
  }

  @Override
  public String toString() {
    return id;
  }
}
