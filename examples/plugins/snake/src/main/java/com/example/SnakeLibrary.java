package com.example;

import com.google.auto.service.AutoService;
import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ir.Operator;
import dev.tosail.ops.Binary;
import dev.tosail.ops.Composite;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Pointwise;
import dev.tosail.spi.Binding;
import dev.tosail.spi.OperatorLibrary;
import java.util.List;

/** Imports {@code torch.ops.audio.snake}, the periodic activation of neural audio codecs. */
@AutoService(OperatorLibrary.class)
public final class SnakeLibrary implements OperatorLibrary {
  /** {@code x + sin(alpha * x)^2 / alpha}. The formula is its type, its value and its lowering. */
  public record Snake() implements Composite {
    @Override
    public Node expand(List<Node> in, Builder b) {
      Node x = in.get(0);
      Node alpha = in.get(1);
      Node wave = b.add(new SineSquared(), Formulas.binary(b, Binary.MULTIPLY, x, alpha));
      return b.add(Binary.ADD, x, Formulas.binary(b, Binary.DIVIDE, wave, alpha));
    }
  }

  /** The one step that has no stock operator. As a function of one value, it lowers to a table. */
  public record SineSquared() implements Pointwise {
    @Override
    public double at(double x) {
      return Math.sin(x) * Math.sin(x);
    }
  }

  @Override
  public String id() {
    return "snake";
  }

  @Override
  public List<Class<? extends Operator>> operators() {
    return List.of(Snake.class, SineSquared.class);
  }

  @Override
  public List<Binding> bindings() {
    return List.of(
        Binding.of(
            "audio.snake",
            call -> call.builder().add(new Snake(), call.tensor("x"), call.tensor("alpha"))));
  }
}
