package dev.tosail.integration.laws;

import dev.tosail.spi.Quantizer;
import dev.tosail.testkit.laws.Graphs;
import dev.tosail.testkit.laws.QuantizerLaws;
import net.jqwik.api.Group;

/** Holds each stock quantizer to the laws. */
@SuppressWarnings("ClassCanBeStatic") // A jqwik group must be an inner class.
class StockQuantizersTest {
  abstract static class Stock implements QuantizerLaws {
    private final String id;

    Stock(String id) {
      this.id = id;
    }

    @Override
    public Quantizer quantizer() {
      return Plugins.byId(Quantizer.class, id);
    }
  }

  @Group
  class Arithmetic extends Stock {
    Arithmetic() {
      super("arithmetic-quantizer");
    }
  }

  @Group
  class Selection extends Stock {
    Selection() {
      super("selection-quantizer");
    }
  }

  @Group
  class Weights extends Stock {
    Weights() {
      super("weighted-quantizer");
    }
  }

  @Group
  class Argmax extends Stock {
    Argmax() {
      super("argmax-quantizer");
    }

    @Override
    public Graphs graphs() {
      return Graphs.floats().with(Extremes::search);
    }
  }
}
