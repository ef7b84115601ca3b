package dev.tosail.internal.torch.aten;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Lists;
import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ir.Shape;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Linear;
import dev.tosail.spi.Call;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * LSTM, GRU and plain recurrent layers, unrolled. A step keeps the axes of the sequence, with a
 * length of 1, so neither {@code batch_first} nor its absence needs a transpose.
 */
final class Recurrences {
  /**
   * The input is projected for this many steps at once. More would fetch its weights less often,
   * but the gates of a whole sequence would be most of the layer's memory.
   */
  private static final int BLOCK = 2;

  private Recurrences() {}

  static void addTo(Catalog aten) {
    aten.limit("A recurrent layer on a packed sequence");
    Map<String, RecurrentCell.Kind> kinds =
        ImmutableMap.of(
            "rnn_tanh", RecurrentCell.Kind.TANH,
            "rnn_relu", RecurrentCell.Kind.RELU,
            "gru", RecurrentCell.Kind.GRU,
            "lstm", RecurrentCell.Kind.LSTM);
    kinds.forEach(
        (name, kind) -> {
          aten.addSeveral(name + ".input", call -> layers(call, kind));
          aten.addSeveral(name + "_cell", call -> cell(call, kind));
        });
  }

  private static List<Node> cell(Call call, RecurrentCell.Kind kind) {
    RecurrentCell cell =
        new RecurrentCell(
            call.builder(),
            kind,
            new RecurrentCell.Projection(call.tensor("w_ih"), call.optionalTensor("b_ih")),
            new RecurrentCell.Projection(call.tensor("w_hh"), call.optionalTensor("b_hh")));
    return cell.step(cell.project(call.tensor("input")), state(call, kind));
  }

  private static List<Node> state(Call call, RecurrentCell.Kind kind) {
    List<Node> state = call.tensors("hx");
    checkArgument(
        state.size() == (kind == RecurrentCell.Kind.LSTM ? 2 : 1),
        "its state has %s parts",
        state.size());
    return state;
  }

  /** The last layer's sequence, and then each part of the state, stacked over all sweeps. */
  private static List<Node> layers(Call call, RecurrentCell.Kind kind) {
    Builder b = call.builder();
    int layers = Calls.positive(Calls.integer(call, "num_layers"), "the number of layers");
    double dropout = call.number("dropout").orElse(0);
    if (call.flag("train").orElse(false) && dropout > 0 && layers > 1) {
      throw call.unsupported(
          "it was exported in training mode, and drops values at random",
          "Call model.eval() before exporting");
    }
    int directions = call.flag("bidirectional").orElse(false) ? 2 : 1;
    int time = call.flag("batch_first").orElse(false) ? 1 : 0;
    boolean biased = call.flag("has_biases").orElse(false);
    List<Node> all = call.tensors("params");
    int each = all.size() / layers / directions;
    int projections = each - (biased ? 4 : 2);
    checkArgument(
        projections == 0 || (projections == 1 && kind == RecurrentCell.Kind.LSTM),
        "%s weights do not fit %s layers",
        all.size(),
        layers);
    List<List<Node>> parameters = Lists.partition(all, each);
    List<Node> initial = state(call, kind);

    Node x = call.tensor("input");
    List<List<Node>> finalStates = new ArrayList<>();
    for (int layer = 0; layer < layers; layer++) {
      List<Node> sequences = new ArrayList<>();
      for (int direction = 0; direction < directions; direction++) {
        int index = layer * directions + direction;
        Sweep sweep = new Sweep(b, kind, parameters.get(index), biased, time, direction == 1);
        List<List<Node>> states =
            sweep.run(x, initial.stream().map(part -> start(b, part, index, time)).toList());
        sequences.add(Formulas.concat(b, Lists.transform(states, state -> state.get(0)), time));
        finalStates.add(states.get(sweep.backwards ? 0 : states.size() - 1));
      }
      x = Formulas.concat(b, sequences, 2);
    }

    List<Node> results = new ArrayList<>(List.of(x));
    for (int part = 0; part < initial.size(); part++) {
      List<Node> stack = new ArrayList<>();
      for (List<Node> state : finalStates) {
        stack.add(Formulas.reshape(b, state.get(part), initial.get(part).shape().with(0, 1)));
      }
      results.add(Formulas.concat(b, stack, 0));
    }
    return results;
  }

  /** One sweep's part of a stacked state, in the shape of a step. */
  private static Node start(Builder b, Node stacked, int index, int time) {
    Shape step = stacked.shape().replace(0, 1).replace(time, time, 1);
    return RecurrentCell.isZero(stacked)
        ? RecurrentCell.zeros(b, step)
        : Formulas.reshape(b, Formulas.slice(b, stacked, 0, index, 1), step);
  }

  /**
   * One layer in one direction.
   *
   * @param parameters two weights, their biases if there are any, and then perhaps the weights that
   *     project an LSTM's hidden state
   */
  private record Sweep(
      Builder b,
      RecurrentCell.Kind kind,
      List<Node> parameters,
      boolean biased,
      int time,
      boolean backwards) {
    /** The state at each position of a sequence. */
    List<List<Node>> run(Node x, List<Node> initial) {
      RecurrentCell cell = new RecurrentCell(b, kind, projection(0), projection(1));
      int length = Calls.positive(x.shape().dim(time), "the length of the sequence");

      Map<Integer, List<Node>> projected = new HashMap<>();
      List<List<Node>> states = new ArrayList<>();
      List<Node> state = initial;
      for (int i = 0; i < length; i++) {
        int position = backwards ? length - 1 - i : i;
        List<Node> now =
            projected
                .computeIfAbsent(
                    position - position % BLOCK,
                    first ->
                        cell.project(
                            Formulas.slice(b, x, time, first, Math.min(BLOCK, length - first))))
                .stream()
                .map(steps -> Formulas.slice(b, steps, time, position % BLOCK, 1))
                .toList();
        state = narrowed(cell.step(now, state));
        states.add(state);
      }
      return backwards ? Lists.reverse(states) : states;
    }

    private RecurrentCell.Projection projection(int index) {
      return new RecurrentCell.Projection(
          parameters.get(index),
          biased ? Optional.of(parameters.get(index + 2)) : Optional.empty());
    }

    private List<Node> narrowed(List<Node> state) {
      if (parameters.size() % 2 == 0) {
        return state;
      }
      Node weights = parameters.get(parameters.size() - 1);
      Node bias = RecurrentCell.zeros(b, Shape.of(weights.shape().dim(0)));
      return List.of(b.add(new Linear(), state.get(0), weights, bias), state.get(1));
    }
  }
}
