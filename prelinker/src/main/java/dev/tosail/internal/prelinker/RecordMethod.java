package dev.tosail.internal.prelinker;

import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.objectweb.asm.Handle;
import org.objectweb.asm.Label;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.commons.GeneratorAdapter;
import org.objectweb.asm.commons.Method;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.MethodNode;

/**
 * The {@code equals} or {@code hashCode} that {@link java.lang.runtime.ObjectMethods} would make
 * for a record. Hashes have the JDK's very values, so that no hash table changes its order.
 */
final class RecordMethod {
  private static final Type OBJECTS = Type.getType(Objects.class);

  private final MethodNode method;
  private final GeneratorAdapter code;
  private final Type self;
  private final List<Handle> fields;

  RecordMethod(MethodNode method, InvokeDynamicInsnNode site) {
    this.method = method;
    code = new GeneratorAdapter(method, method.access, method.name, method.desc);
    self = (Type) site.bsmArgs[0];
    // The second argument has the fields' names.
    fields = Arrays.stream(site.bsmArgs).skip(2).map(Handle.class::cast).toList();
  }

  /** Only messages need {@code toString}, so it stays. */
  static boolean canReplace(InvokeDynamicInsnNode site) {
    return site.bsm.getOwner().equals("java/lang/runtime/ObjectMethods")
        && !site.name.equals("toString");
  }

  /** Replaces the method's body, which is nothing but the site. */
  void rewrite() {
    method.instructions.clear();
    method.localVariables = null;
    if (method.name.equals("equals")) {
      writeEquals();
    } else {
      writeHashCode();
    }
  }

  private void writeEquals() {
    Label differs = new Label();
    code.loadArg(0);
    code.instanceOf(self);
    code.ifZCmp(GeneratorAdapter.EQ, differs);
    for (Handle field : fields) {
      code.loadThis();
      readBoxed(field);
      code.loadArg(0);
      code.checkCast(self);
      readBoxed(field);
      code.invokeStatic(OBJECTS, Method.getMethod("boolean equals(Object, Object)"));
      code.ifZCmp(GeneratorAdapter.EQ, differs);
    }
    code.push(true);
    code.returnValue();
    code.mark(differs);
    method.visitFrame(Opcodes.F_SAME, 0, null, 0, null);
    code.push(false);
    code.returnValue();
  }

  private void writeHashCode() {
    code.push(0);
    for (Handle field : fields) {
      code.push(31);
      code.math(GeneratorAdapter.MUL, Type.INT_TYPE);
      code.loadThis();
      readBoxed(field);
      code.invokeStatic(OBJECTS, Method.getMethod("int hashCode(Object)"));
      code.math(GeneratorAdapter.ADD, Type.INT_TYPE);
    }
    code.returnValue();
  }

  /** Boxes compare and hash as a record's primitives must, NaN and negative zero included. */
  private void readBoxed(Handle field) {
    Type type = Type.getType(field.getDesc());
    code.getField(self, field.getName(), type);
    code.valueOf(type);
  }
}
