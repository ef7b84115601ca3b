package dev.tosail.internal.torch.aten;

import com.google.auto.service.AutoService;
import dev.tosail.ir.Operator;
import dev.tosail.spi.Binding;
import dev.tosail.spi.OperatorLibrary;
import dev.tosail.spi.Target;
import java.util.List;

/** The ATen operators, as default exports and {@code run_decompositions()} spell them. */
@AutoService(OperatorLibrary.class)
public final class AtenLibrary implements OperatorLibrary {
  @Override
  public String id() {
    return "aten";
  }

  @Override
  public List<Class<? extends Operator>> operators() {
    return List.of(
        TransposedConvolution.class,
        VolumeConvolution.class,
        LinearResize.class,
        NearestResize.class,
        Pick.class,
        RunningSum.class,
        WholeDivision.class);
  }

  @Override
  public List<Binding> bindings() {
    return catalog().bindings();
  }

  @Override
  public List<String> limits(Target target) {
    return catalog().limits();
  }

  private static Catalog catalog() {
    Catalog catalog = new Catalog();
    Arithmetic.addTo(catalog);
    Assembly.addTo(catalog);
    Attention.addTo(catalog);
    Bags.addTo(catalog);
    ChannelScales.addTo(catalog);
    Combinations.addTo(catalog);
    ComplexArithmetic.addTo(catalog);
    Conditions.addTo(catalog);
    Diagonals.addTo(catalog);
    Factories.addTo(catalog);
    Folds.addTo(catalog);
    Fourier.addTo(catalog);
    Functions.addTo(catalog);
    Indexing.addTo(catalog);
    Layers.addTo(catalog);
    Lookups.addTo(catalog);
    Losses.addTo(catalog);
    MaskedWrites.addTo(catalog);
    Norms.addTo(catalog);
    Orderings.addTo(catalog);
    Patches.addTo(catalog);
    Pools.addTo(catalog);
    Products.addTo(catalog);
    Puts.addTo(catalog);
    Quantized.addTo(catalog);
    Rearrangements.addTo(catalog);
    Recurrences.addTo(catalog);
    Reductions.addTo(catalog);
    Resizes.addTo(catalog);
    Sampling.addTo(catalog);
    ShortTimeFourier.addTo(catalog);
    Stacks.addTo(catalog);
    Statistics.addTo(catalog);
    Sums.addTo(catalog);
    Views.addTo(catalog);
    WindowFunctions.addTo(catalog);
    return catalog;
  }
}
