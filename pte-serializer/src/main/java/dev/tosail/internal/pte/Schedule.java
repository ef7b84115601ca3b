package dev.tosail.internal.pte;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import dev.tosail.ir.Constant;
import dev.tosail.ir.Delegate;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Input;
import dev.tosail.ir.KernelCall;
import dev.tosail.ir.Node;
import dev.tosail.ir.Operator;
import dev.tosail.ir.Region;
import dev.tosail.ir.Result;
import dev.tosail.ir.TensorType;
import dev.tosail.ir.View;
import dev.tosail.spi.TosailException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

/** The steps that compute a graph, and the memory that they read and write. */
final class Schedule {
  private final Map<Node, List<Slot>> slots = new HashMap<>();
  private final List<Block> blocks = new ArrayList<>();
  private final List<Step> steps = new ArrayList<>();
  private final List<Slot> outputs;

  Schedule(Graph graph, Map<Node, Delegate> delegates) {
    for (Node node : graph.nodes()) {
      node.types().forEach(type -> checkStorable(node, type));
      slots.put(node, schedule(node, delegates));
    }
    List<Graph.State> written =
        graph.states().stream().filter(s -> !slot(s.current()).equals(slot(s.next()))).toList();
    Set<Slot.Memory> overwritten =
        written.stream().map(s -> slot(s.current()).memory()).collect(Collectors.toSet());
    // Whatever still reads the old value of a state must get it before the first write.
    Map<Node, Slot> saved = new HashMap<>();
    Function<Node, Slot> result =
        node ->
            overwritten.contains(slot(node).memory())
                ? saved.computeIfAbsent(node, this::save)
                : slot(node);
    outputs = graph.outputs().stream().map(Graph.Port::node).map(result).toList();
    List<Slot> updates = written.stream().map(Graph.State::next).map(result).toList();
    for (int i = 0; i < written.size(); i++) {
      add(new Step.Copy(updates.get(i), slot(written.get(i).current())));
    }
    outputs.forEach(this::keepUntilNextStep);
    graph.states().forEach(state -> keepUntilNextStep(slot(state.current())));
  }

  List<Step> steps() {
    return steps;
  }

  List<Block> blocks() {
    return blocks;
  }

  List<Slot> outputs() {
    return outputs;
  }

  Slot slot(Node node) {
    return requireNonNull(slots.get(node)).get(0);
  }

  private List<Slot> schedule(Node node, Map<Node, Delegate> delegates) {
    Operator op = node.op();
    if (op instanceof Input) {
      return List.of(allocate(node.type(), 0));
    }
    if (op instanceof Constant constant) {
      return List.of(new Slot(node.type().codes(), new Slot.Stored(constant.value())));
    }
    if (op instanceof Result result) {
      return List.of(requireNonNull(slots.get(node.input(0))).get(result.index()));
    }
    if (op instanceof View) {
      checkArgument(
          node.type().bytes() == node.input(0).type().bytes(),
          "%s changes the size of its operand",
          node);
      return List.of(new Slot(node.type().codes(), slot(node.input(0)).memory()));
    }
    List<Slot> operands = node.inputs().stream().map(this::slot).toList();
    List<Slot> results = allocate(node.types());
    if (op instanceof KernelCall call) {
      add(
          new Step.Kernel(
              call,
              operands,
              ImmutableList.copyOf(Iterables.concat(results, allocate(call.unusedOuts())))));
    } else if (op instanceof Region) {
      Delegate delegate = delegates.get(node);
      checkArgument(delegate != null, "%s has not been compiled", node);
      add(new Step.Delegated(delegate, operands, results));
    } else {
      throw new TosailException(
          node.origin(),
          op.mnemonic() + " is neither delegated nor a call of a kernel",
          "Enable the cpu-fallback pass");
    }
    return results;
  }

  private Slot save(Node node) {
    Slot copy = allocate(node.type(), nextStep());
    add(new Step.Copy(slot(node), copy));
    return copy;
  }

  private void add(Step step) {
    step.operands().forEach(this::keepUntilNextStep);
    steps.add(step);
  }

  /** The caller sets the inputs at step 0, and reads the outputs at the step after the last. */
  private int nextStep() {
    return steps.size() + 1;
  }

  private void keepUntilNextStep(Slot slot) {
    if (slot.memory() instanceof Slot.Planned planned) {
      planned.block().keepUntil(nextStep());
    }
  }

  private List<Slot> allocate(List<TensorType> types) {
    return types.stream().map(type -> allocate(type, nextStep())).toList();
  }

  private Slot allocate(TensorType type, int step) {
    Block block = new Block(type.bytes(), step);
    blocks.add(block);
    return new Slot(type.codes(), new Slot.Planned(block));
  }

  private static void checkStorable(Node node, TensorType type) {
    if (!Format.ELEMENT_CODES.containsKey(type.dtype()) || type.shape().rank() > Format.MAX_RANK) {
      throw new TosailException(
          node.origin(),
          "the runtime has no tensor like " + type,
          "Use one of PyTorch's element types, and at most " + Format.MAX_RANK + " axes");
    }
  }
}
