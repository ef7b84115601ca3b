package dev.tosail.internal.torch;

import dev.tosail.ir.Graph;
import dev.tosail.ir.Tensor;
import dev.tosail.spi.Diagnostic;
import java.util.List;
import java.util.Optional;

/**
 * A model as it was imported.
 *
 * @param graph the functional graph, with static shapes
 * @param example a value for each of the graph's inputs, in the port's memory order, if the archive
 *     has the example that the model was exported with
 * @param notices what the user should know about the import
 */
public record ExportedModel(
    Graph graph, Optional<List<Tensor>> example, List<Diagnostic> notices) {}
