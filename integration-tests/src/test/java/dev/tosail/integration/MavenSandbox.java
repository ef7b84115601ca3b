package dev.tosail.integration;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.ObjectArrays;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * Runs Maven on a copy of the checkout. Its local repository links to the user's for every group
 * but ours, so libraries are not downloaded again, and what is installed stays here.
 */
final class MavenSandbox {
  private static final Path OUR_GROUP = Path.of("dev", "tosail");
  private static final Set<String> NOT_SOURCES = Set.of("target", ".build", ".git");

  private final Path checkout;
  private final Path repository;
  private final List<Path> links = new ArrayList<>();

  MavenSandbox(Path folder) throws IOException {
    checkout = folder.resolve("checkout");
    repository = folder.resolve("repository");
    copySources();
    Path shared =
        Path.of(requireNonNull(System.getProperty("localRepository"), "Surefire sets it"));
    linkAllBut(shared, repository, OUR_GROUP);
  }

  Path checkout() {
    return checkout;
  }

  /** Where an artifact of ours is installed. */
  Path installed(String artifact) {
    return repository.resolve(OUR_GROUP).resolve(artifact);
  }

  /** Builds a project, and returns Maven's log. */
  String run(Path project, String... goals) throws IOException, InterruptedException {
    String[] options = {"-B", "-Dmaven.repo.local=" + repository};
    Script maven =
        new Script(project, Path.of("mvn"), ObjectArrays.concat(options, goals, String.class));
    System.getenv().forEach(maven.builder().environment()::putIfAbsent);
    Script.Outcome outcome = maven.run();
    assertThat(outcome.status()).as("%s%s", outcome.out(), outcome.err()).isZero();
    return outcome.out();
  }

  /** Cuts the links, so that removing the folder cannot reach the user's repository. */
  void unlink() throws IOException {
    for (Path link : links) {
      Files.delete(link);
    }
  }

  private void linkAllBut(Path from, Path to, Path excluded) throws IOException {
    Files.createDirectories(to);
    try (DirectoryStream<Path> groups = Files.newDirectoryStream(from, Files::isDirectory)) {
      for (Path group : groups) {
        Path here = to.resolve(group.getFileName());
        if (!excluded.startsWith(group.getFileName())) {
          links.add(Files.createSymbolicLink(here, group));
        } else if (excluded.getNameCount() > 1) {
          linkAllBut(group, here, excluded.subpath(1, excluded.getNameCount()));
        }
      }
    }
  }

  private void copySources() throws IOException {
    Files.walkFileTree(
        Script.REPOSITORY,
        new SimpleFileVisitor<>() {
          @Override
          public FileVisitResult preVisitDirectory(Path folder, BasicFileAttributes unused)
              throws IOException {
            if (NOT_SOURCES.contains(folder.getFileName().toString())) {
              return FileVisitResult.SKIP_SUBTREE;
            }
            Files.createDirectories(copyOf(folder));
            return FileVisitResult.CONTINUE;
          }

          @Override
          public FileVisitResult visitFile(Path file, BasicFileAttributes unused)
              throws IOException {
            Files.copy(
                file, copyOf(file), StandardCopyOption.COPY_ATTRIBUTES, LinkOption.NOFOLLOW_LINKS);
            return FileVisitResult.CONTINUE;
          }
        });
  }

  private Path copyOf(Path original) {
    return checkout.resolve(Script.REPOSITORY.relativize(original));
  }
}
