package dev.tosail.internal.compiler;

import dev.tosail.internal.pte.PteFile;
import dev.tosail.internal.pte.PteReader;
import dev.tosail.internal.torch.Pt2Reader;
import dev.tosail.internal.tosa.TosaReader;
import dev.tosail.ir.Delegate;
import dev.tosail.spi.Backend;
import dev.tosail.spi.TosailException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;

/** Describes the files that a compile reads and writes. */
public final class Inspection {
  private Inspection() {}

  /** A listing of a file, whose kind its extension tells. */
  public static String describe(Path file, List<Backend> backends) {
    String name = file.toString();
    return switch (name.substring(name.lastIndexOf('.') + 1).toLowerCase(Locale.ROOT)) {
      case "pt2" -> Pt2Reader.describe(file);
      case "tosa" -> TosaReader.describe(name, read(file));
      case "pte" -> describe(PteReader.read(name, read(file)), backends);
      default ->
          throw new TosailException(file, "its kind is unknown", "Name a .pt2, .tosa or .pte file");
    };
  }

  private static String describe(PteFile program, List<Backend> backends) {
    StringBuilder text = new StringBuilder(program.describe().stripTrailing());
    for (int i = 0; i < program.delegates().size(); i++) {
      Delegate delegate = program.delegates().get(i);
      String contents =
          backends.stream()
              .flatMap(backend -> backend.describe(delegate).stream())
              .findFirst()
              .orElse("no plugin here can read it");
      text.append("\n\ndelegate ")
          .append(i)
          .append(" (")
          .append(delegate.backendId())
          .append(")\n")
          .append(contents.indent(2).stripTrailing());
    }
    return text.append('\n').toString();
  }

  private static byte[] read(Path file) {
    return ProgramFiles.read(file, "Check the path");
  }
}
