package dev.tosail.integration.fuzz;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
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
  private final Map<Integer, byte[]> cuts = new HashMap<>();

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

  /** The archive with one call and what that depends on. */
  byte[] cutTo(int call) throws IOException {
    if (!cuts.containsKey(call)) {
      Map<String, byte[]> cut = new LinkedHashMap<>(entries);
      cut.put(programEntry, programUpTo(call).print());
      cuts.put(call, Zips.pack(cut, false));
    }
    return cuts.get(call);
  }

  /** The lists that it shortens lie within four levels. */
  private JsonTree programUpTo(int call) throws IOException {
    JsonTree cut = program.copy(4);
    JsonTree graph = cut.get("graph_module", "graph");
    List<JsonTree> nodes = graph.get("nodes").children;
    JsonTree last = nodes.get(call);
    Set<String> needed = new HashSet<>(last.strings().toList());
    nodes.subList(call + 1, nodes.size()).clear();
    for (int i = call - 1; i >= 0; i--) {
      if (nodes.get(i).get("outputs").strings().anyMatch(needed::contains)) {
        nodes.get(i).strings().forEach(needed::add);
      } else {
        nodes.remove(i);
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
    signature.get("output_specs").children.clear();
    for (String result :
        last.get("outputs").strings().filter(name -> !name.isEmpty()).limit(1).toList()) {
      String spec = "{\"user_output\": {\"arg\": {\"as_tensor\": {\"name\": \"" + result + "\"}}}}";
      signature
          .get("output_specs")
          .children
          .add(JsonTree.parse(spec.getBytes(StandardCharsets.UTF_8)));
    }
    cut.get("graph_module").children.removeIf(part -> part.key.equals("module_call_graph"));
    return cut;
  }
}
