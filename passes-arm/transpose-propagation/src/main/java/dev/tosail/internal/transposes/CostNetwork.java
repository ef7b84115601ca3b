package dev.tosail.internal.transposes;

import com.google.common.collect.LinkedHashMultiset;
import com.google.common.collect.Lists;
import com.google.common.collect.Multiset;
import com.google.common.math.LongMath;
import com.google.common.primitives.ImmutableLongArray;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.function.LongSupplier;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;

/**
 * Minimizes a sum of costs, each of which depends on one or two variables, by eliminating one
 * variable after another. That is exact, and takes linear time where few paths run side by side, as
 * in a neural network. A variable whose table would be too large keeps its first choice, so the sum
 * is never above that of all first choices.
 */
final class CostNetwork {
  static final long IMPOSSIBLE = Long.MAX_VALUE;
  private static final int LARGEST_TABLE = 1 << 16;

  /** Its choices count from 0. */
  record Variable(int id, int choices) {}

  /** A cost for each pair of choices. */
  interface Cost {
    long of(int first, int second);
  }

  /** A cost for each combination of choices, with the last variable's innermost. */
  private static final class Table {
    final List<Variable> scope;
    final ImmutableLongArray costs;

    Table(List<Variable> scope, ImmutableLongArray costs) {
      this.scope = scope;
      this.costs = costs;
    }

    long at(int[] choices) {
      int index = 0;
      for (Variable variable : scope) {
        index = index * variable.choices + choices[variable.id];
      }
      return costs.get(index);
    }
  }

  private record Pending(Variable variable, long tableSize) {}

  private record Eliminated(Variable variable, List<Table> tables) {}

  private final List<Variable> variables = new ArrayList<>();
  private final List<Set<Table>> tables = new ArrayList<>();

  /** For each variable, those in the scopes of its tables, itself included. */
  private final List<Multiset<Variable>> linked = new ArrayList<>();

  private int[] choices = new int[0];

  Variable variable(int count) {
    Variable variable = new Variable(variables.size(), count);
    variables.add(variable);
    tables.add(new LinkedHashSet<>());
    linked.add(LinkedHashMultiset.create());
    return variable;
  }

  /** Both may be the same variable. */
  void add(Variable first, Variable second, Cost cost) {
    if (choices.length < variables.size()) {
      choices = new int[2 * variables.size()];
    }
    List<Variable> scope =
        Stream.of(first, second).distinct().filter(variable -> variable.choices > 1).toList();
    if (!scope.isEmpty()) {
      tabulate(scope, () -> cost.of(choices[first.id], choices[second.id]));
    }
  }

  /** The best choice for each variable. This uses the network up. */
  ToIntFunction<Variable> minimize() {
    choices = new int[variables.size()];
    Queue<Pending> queue =
        new PriorityQueue<>(
            Comparator.comparingLong(Pending::tableSize)
                .thenComparing(pending -> pending.variable.id));
    variables.forEach(variable -> queue.add(pending(variable)));
    Deque<Eliminated> eliminated = new ArrayDeque<>();
    while (!queue.isEmpty()) {
      Pending next = queue.remove();
      Variable variable = next.variable;
      if (tables.get(variable.id).isEmpty() || !next.equals(pending(variable))) {
        continue;
      }
      List<Variable> neighbours = neighbours(variable);
      List<Table> own = detach(variable);
      if (next.tableSize <= LARGEST_TABLE) {
        tabulate(neighbours, () -> chooseBest(variable, own));
        eliminated.push(new Eliminated(variable, own));
      } else {
        own.forEach(
            table ->
                tabulate(
                    table.scope.stream().filter(other -> !other.equals(variable)).toList(),
                    () -> table.at(choices)));
      }
      neighbours.forEach(neighbour -> queue.add(pending(neighbour)));
    }
    eliminated.forEach(step -> chooseBest(step.variable, step.tables));
    return variable -> choices[variable.id];
  }

  private Pending pending(Variable variable) {
    // A variable may have thousands of neighbours, but the product is saturated after 63.
    long size = 1;
    Iterator<Variable> members = linked.get(variable.id).elementSet().iterator();
    while (members.hasNext() && size < Long.MAX_VALUE) {
      size = LongMath.saturatedMultiply(size, members.next().choices);
    }
    return new Pending(variable, size);
  }

  private List<Variable> neighbours(Variable variable) {
    return linked.get(variable.id).elementSet().stream()
        .filter(other -> !other.equals(variable))
        .toList();
  }

  private List<Table> detach(Variable variable) {
    List<Table> own = List.copyOf(tables.get(variable.id));
    for (Table table : own) {
      for (Variable member : table.scope) {
        tables.get(member.id).remove(table);
        table.scope.forEach(linked.get(member.id)::remove);
      }
    }
    return own;
  }

  /** Sets a variable to its cheapest choice beside those of the others, and returns the cost. */
  private long chooseBest(Variable variable, List<Table> own) {
    long least = IMPOSSIBLE;
    int best = 0;
    for (int choice = 0; choice < variable.choices; choice++) {
      choices[variable.id] = choice;
      long sum = 0;
      for (Table table : own) {
        sum = LongMath.saturatedAdd(sum, table.at(choices));
      }
      if (sum < least) {
        least = sum;
        best = choice;
      }
    }
    choices[variable.id] = best;
    return least;
  }

  /** Runs through all combinations, which leaves the scope at its first choices again. */
  private void tabulate(List<Variable> scope, LongSupplier cost) {
    ImmutableLongArray.Builder costs = ImmutableLongArray.builder();
    do {
      costs.add(cost.getAsLong());
    } while (advance(scope));
    Table table = new Table(scope, costs.build());
    for (Variable member : scope) {
      tables.get(member.id).add(table);
      linked.get(member.id).addAll(scope);
    }
  }

  private boolean advance(List<Variable> scope) {
    for (Variable variable : Lists.reverse(scope)) {
      if (++choices[variable.id] < variable.choices) {
        return true;
      }
      choices[variable.id] = 0;
    }
    return false;
  }
}
