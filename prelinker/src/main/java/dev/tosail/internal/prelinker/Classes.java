package dev.tosail.internal.prelinker;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.MethodNode;

/** The classes of one jar. They are rewritten together, since a nest's host lists its members. */
final class Classes {
  private static final String SUFFIX = ".class";

  private final Map<String, ClassNode> byName = new TreeMap<>();

  Classes(Map<String, byte[]> files) {
    files.forEach(
        (path, bytes) -> {
          if (path.endsWith(SUFFIX)) {
            ClassNode type = new ClassNode();
            new ClassReader(bytes).accept(type, 0);
            byName.put(type.name, type);
          }
        });
  }

  /** The class files by their paths, with a new one for each lambda. */
  Map<String, byte[]> prelinked() {
    List.copyOf(byName.values()).forEach(this::link);
    Map<String, byte[]> files = new TreeMap<>();
    for (ClassNode type : byName.values()) {
      ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
      type.accept(writer);
      files.put(type.name + SUFFIX, writer.toByteArray());
    }
    return files;
  }

  private void link(ClassNode type) {
    ClassNode host = requireNonNull(byName.get(requireNonNullElse(type.nestHostClass, type.name)));
    int lambdas = 0;
    for (MethodNode method : type.methods) {
      for (AbstractInsnNode instruction : method.instructions.toArray()) {
        if (!(instruction instanceof InvokeDynamicInsnNode site)) {
          continue;
        }
        if (LambdaClass.canReplace(site)) {
          LambdaClass lambda = new LambdaClass(type.name + "$$Lambda$" + ++lambdas, site);
          ClassNode written = lambda.writeInNestOf(host);
          byName.put(written.name, written);
          method.instructions.set(site, lambda.creation());
        } else if (RecordMethod.canReplace(site)) {
          new RecordMethod(method, site).rewrite();
        }
      }
    }
  }
}
