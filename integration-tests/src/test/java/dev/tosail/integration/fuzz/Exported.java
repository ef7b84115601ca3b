package dev.tosail.integration.fuzz;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * An archive of the front end's tests. It can be cut down to one call, which mutations then meet
 * often.
 */
final class Exported {
  private final Map<String, byte[]> entries;
  private final String programEntry;
  private final JsonTree program;
  private final Map<Cut, byte[]> cuts = new HashMap<>();

  /**
   * @param alone whether the call's operands become inputs, which may then take any shape
   */
  record Cut(int call, boolean alone) {}

  Exported(Path file) throws IOException {
    entries = Zips.unpack(Files.readAllBytes(file));
    programEntry =
        entries.keySet().stream()
            .filter(name -> name.matches(".*(model|program)\\.json"))
            .findFirst()
            .orElseThrow();
    program = JsonTree.parse(entries.get(programEntry));
  }

  int calls() {
    return program.get("graph_module", "graph", "nodes").children.size();
  }

  /** The archive with one call, and perhaps those that it depends on. */
  byte[] cutTo(Cut cut) throws IOException {
    if (!cuts.containsKey(cut)) {
      Map<String, byte[]> changed = new LinkedHashMap<>(entries);
      changed.put(programEntry, programUpTo(cut.call, cut.alone).print());
      cuts.put(cut, Zips.pack(changed, false));
    }
    return cuts.get(cut);
  }

  /** The lists that it shortens lie within four levels. */
  private JsonTree programUpTo(int call, boolean alone) throws IOException {
    JsonTree cut = program.copy(4);
    JsonTree graph = cut.get("graph_module", "graph");
    List<JsonTree> nodes = graph.get("nodes").children;
    JsonTree last = nodes.get(call);
    Set<String> needed = new HashSet<>(last.strings().toList());
    nodes.subList(call + 1, nodes.size()).clear();
    List<String> operands = new ArrayList<>();
    for (int i = call - 1; i >= 0; i--) {
      List<String> read = nodes.get(i).get("outputs").strings().filter(needed::contains).toList();
      if (read.isEmpty() || alone) {
        operands.addAll(read);
        nodes.remove(i);
      } else {
        nodes.get(i).strings().forEach(needed::add);
      }
    }
    graph.get("tensor_values").children.removeIf(tensor -> !needed.contains(tensor.key));
    graph.get("inputs").children.clear();
    graph.get("outputs").children.clear();
    JsonTree signature = cut.get("graph_module", "signature");
    signature
        .get("input_specs")
        .children
        .removeIf(spec -> spec.strings().noneMatch(needed::contains));
    declare(signature, "input", operands, graph);
    signature.get("output_specs").children.clear();
    declare(signature, "output", last.get("outputs").strings().limit(1).toList(), graph);
    cut.get("graph_module").children.removeIf(part -> part.key.equals("module_call_graph"));
    return cut;
  }

  /** Adds those of some values that are tensors to one side of a signature. */
  private static void declare(JsonTree signature, String side, List<String> names, JsonTree graph)
      throws IOException {
    for (JsonTree tensor : graph.get("tensor_values").children) {
      if (names.contains(tensor.key)) {
        String spec =
            "{\"user_%s\": {\"arg\": {\"as_tensor\": {\"name\": \"%s\"}}}}"
                .formatted(side, tensor.key);
        signature
            .get(side + "_specs")
            .children
            .add(JsonTree.parse(spec.getBytes(StandardCharsets.UTF_8)));
      }
    }
  }
}
