package com.example;

import com.google.auto.service.AutoService;
import dev.tosail.ir.Node;
import dev.tosail.ops.Softmax;
import dev.tosail.spi.Diagnostic;
import dev.tosail.spi.OperatorSupportCheck;
import dev.tosail.spi.Option;
import dev.tosail.spi.PluginContext;
import java.util.List;
import java.util.Optional;

/**
 * Leaves a small softmax to the CPU. In integers a softmax is over a dozen operators with their
 * tables, which for a classifier's few scores cost more flash than the CPU's one call.
 */
@AutoService(OperatorSupportCheck.class)
public final class SmallSoftmax implements OperatorSupportCheck {
  private static final Option<Integer> MAX_ELEMENTS = Option.integer("max-elements", 64);

  @Override
  public String id() {
    return "small-softmax";
  }

  @Override
  public List<Option<?>> options() {
    return List.of(MAX_ELEMENTS);
  }

  @Override
  public Optional<Diagnostic> veto(Node node, PluginContext context) {
    if (!(node.op() instanceof Softmax) || node.shape().size() > context.option(MAX_ELEMENTS)) {
      return Optional.empty();
    }
    return Optional.of(
        Diagnostic.refusal(
            node,
            "a softmax of " + node.shape().size() + " values is smaller as a CPU call",
            "Lower max-elements of small-softmax to run it on the NPU"));
  }
}
