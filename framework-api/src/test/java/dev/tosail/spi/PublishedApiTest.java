package dev.tosail.spi;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.source.tree.ClassTree;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.ModifiersTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.VariableTree;
import com.sun.source.util.JavacTask;
import com.sun.source.util.TreePath;
import com.sun.source.util.Trees;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import javax.lang.model.element.Modifier;
import javax.tools.JavaCompiler;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The API can be read in one sitting, and explains itself. */
class PublishedApiTest {
  private static final int MOST_LINES = 1800;
  private static final Path SOURCES = Path.of("src/main/java");

  @Test
  void staysSmall() throws IOException {
    long lines = 0;
    for (Path file : javaFiles(SOURCES)) {
      lines += linesOfCode(Files.readString(file));
    }
    assertThat(lines).isPositive().isLessThan(MOST_LINES);
  }

  @Test
  void everythingPublicHasJavadoc() throws IOException {
    assertThat(undocumented(SOURCES)).isEmpty();
  }

  @Test
  void countsNeitherCommentsNorImports() {
    assertThat(
            linesOfCode(
                """
                package a;
                import b.C;

                /**
                 * One.
                 */
                class D {
                  // Two.
                  int e = 2
                      * 3; // Three.
                }
                """))
        .isEqualTo(4);
  }

  @Test
  void findsWhatLacksJavadoc(@TempDir Path folder) throws IOException {
    Files.writeString(
        folder.resolve("A.java"),
        """
        /** A. */
        public class A {
          public int field;
          protected void method() {}
          /** Fine. */ public void documented() {}
          @Override public String toString() { return ""; }
          public interface I { void implicit(); private void hidden() {} }
          /** E. */ public enum E { CONSTANT }
          static class Hidden { public void unreachable() {} }
        }
        """);
    assertThat(undocumented(folder))
        .containsExactly("A.field", "A.method", "A.I", "A.I.implicit", "A.E.CONSTANT");
  }

  /** Blank lines, comments, and the package and import statements are not counted. */
  private static long linesOfCode(String source) {
    return source
        .replaceAll("(?ms)^ */\\*.*?\\*/", "")
        .lines()
        .map(String::strip)
        .filter(line -> !line.matches("(//|package |import ).*|"))
        .count();
  }

  private static List<String> undocumented(Path folder) throws IOException {
    JavaCompiler javac = ToolProvider.getSystemJavaCompiler();
    try (StandardJavaFileManager files =
        javac.getStandardFileManager(null, null, StandardCharsets.UTF_8)) {
      JavacTask task =
          (JavacTask)
              javac.getTask(
                  null,
                  files,
                  null,
                  List.of("-proc:none"),
                  null,
                  files.getJavaFileObjectsFromPaths(javaFiles(folder)));
      List<String> names = new ArrayList<>();
      for (CompilationUnitTree unit : task.parse()) {
        for (Tree type : unit.getTypeDecls()) {
          visit(new TreePath(new TreePath(unit), type), "", Trees.instance(task), names);
        }
      }
      return names;
    }
  }

  private static void visit(TreePath path, String owner, Trees trees, List<String> undocumented) {
    Tree tree = path.getLeaf();
    Optional<Declaration> published =
        Declaration.of(tree).filter(d -> d.isPublishedIn(path.getParentPath().getLeaf()));
    if (published.isEmpty()) {
      return;
    }
    String name = owner + published.get().name();
    if (trees.getDocComment(path) == null) {
      undocumented.add(name);
    }
    if (tree instanceof ClassTree type) {
      type.getMembers()
          .forEach(member -> visit(new TreePath(path, member), name + ".", trees, undocumented));
    }
  }

  private record Declaration(CharSequence name, ModifiersTree modifiers) {
    static Optional<Declaration> of(Tree tree) {
      if (tree instanceof ClassTree type) {
        return Optional.of(new Declaration(type.getSimpleName(), type.getModifiers()));
      }
      if (tree instanceof MethodTree method) {
        return Optional.of(new Declaration(method.getName(), method.getModifiers()));
      }
      return tree instanceof VariableTree field
          ? Optional.of(new Declaration(field.getName(), field.getModifiers()))
          : Optional.empty();
    }

    /** An override inherits its comment. */
    boolean isPublishedIn(Tree parent) {
      Set<Modifier> flags = modifiers.getFlags();
      boolean visible =
          flags.contains(Modifier.PUBLIC)
              || flags.contains(Modifier.PROTECTED)
              || (parent.getKind() == Tree.Kind.INTERFACE && !flags.contains(Modifier.PRIVATE));
      return visible
          && modifiers.getAnnotations().stream()
              .noneMatch(a -> a.getAnnotationType().toString().equals("Override"));
    }
  }

  private static List<Path> javaFiles(Path folder) throws IOException {
    try (Stream<Path> files = Files.walk(folder)) {
      return files.filter(file -> file.toString().endsWith(".java")).sorted().toList();
    }
  }
}
