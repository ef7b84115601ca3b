package dev.tosail.internal.torch.aten;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.collect.Lists;
import com.google.common.primitives.Ints;
import dev.tosail.ir.Node;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Shape;
import dev.tosail.ops.Linear;
import dev.tosail.spi.Call;
import java.util.List;
import java.util.stream.IntStream;

/** The transforms of {@code torch.fft}, as a product with a constant matrix for each axis. */
final class Fourier {
  /** The norms by their numbers in Core ATen, which count the roots of n that divide a result. */
  private static final List<String> FORWARD_NORMS = List.of("backward", "ortho", "forward");

  private Fourier() {}

  static void addTo(Catalog aten) {
    Catalog complex = aten.in("complex");
    for (String axes : List.of("", "2", "n")) {
      for (String kind : List.of("fft", "ifft", "rfft", "irfft", "hfft", "ihfft")) {
        String name = "fft_" + kind + axes;
        complex.addSeveral(name, call -> named(call, kind.startsWith("i"), axes));
        if (kind.equals("irfft") || kind.equals("hfft")) {
          aten.addSeveral(name, call -> named(call, kind.startsWith("i"), axes));
        }
      }
    }
    complex.addSeveral("_fft_r2c _fft_c2c", call -> core(call, !call.flag("forward").orElse(true)));
    complex.addSeveral("_fft_c2r", call -> core(call, /* inverse= */ true));
    aten.add("fft_fftfreq", call -> frequencies(call, /* signed= */ true));
    aten.add("fft_rfftfreq", call -> frequencies(call, /* signed= */ false));
    aten.limit(
        "A Fourier transform of more than " + FourierBasis.MOST_POINTS + " points on an axis");
  }

  private static List<Node> named(Call call, boolean inverse, String suffix) {
    Complex x = Complex.of(call, "self");
    int rank = x.real().shape().rank();
    List<Long> sizes = call.integers(suffix.isEmpty() ? "n" : "s").orElse(List.of());
    int count =
        suffix.isEmpty() ? 1 : suffix.equals("2") ? 2 : sizes.isEmpty() ? rank : sizes.size();
    List<Integer> axes =
        call.integers("dim").isPresent()
            ? Views.axes(call, "dim", x.real().node())
            : IntStream.range(-count, 0).mapToObj(axis -> Calls.axis(axis, rank)).toList();
    String norm = call.text("norm").orElse("backward");
    checkArgument(FORWARD_NORMS.contains(norm), "there is no norm %s", norm);
    int roots = (inverse ? Lists.reverse(FORWARD_NORMS) : FORWARD_NORMS).indexOf(norm);
    long last = sizes.isEmpty() ? -1 : sizes.get(sizes.size() - 1);
    return transform(call, x, axes, Ints.checkedCast(last), inverse, roots);
  }

  private static List<Node> core(Call call, boolean inverse) {
    call.ignore("onesided", "last_dim_size");
    Complex x = Complex.of(call, "self");
    int roots = Ints.checkedCast(Calls.integer(call, "normalization"));
    return transform(call, x, Views.axes(call, "dim", x.real().node()), -1, inverse, roots);
  }

  /**
   * The result's shape tells each axis's number of points, but for the last axis of a spectrum that
   * is cut in half. A real result comes from such a half, whose axis must then go last.
   *
   * @param lastPoints those of the last axis, or -1 for as many as the input has
   */
  private static List<Node> transform(
      Call call, Complex x, List<Integer> axes, int lastPoints, boolean inverse, int roots) {
    Shape result = Calls.resultShape(call);
    boolean toReal = call.resultTypes().size() == 1;
    Complex z = x;
    for (int axis : toReal ? axes : Lists.reverse(axes)) {
      boolean last = axis == axes.get(axes.size() - 1);
      int given = z.real().shape().dim(axis);
      int points = !last || toReal ? result.dim(axis) : lastPoints < 0 ? given : lastPoints;
      FourierBasis basis = new FourierBasis(points, inverse, roots, last && toReal);
      int read = Math.min(given, basis.inputs());
      Permutation order = Permutation.moving(result.rank(), axis, result.rank() - 1);
      z =
          z.map(part -> part.slice(axis, 0, read).transpose(order))
              .through(basis.matrix(call.builder(), result.dim(axis), read), -1, Fourier::linear)
              .map(part -> part.transpose(order.inverse()));
    }
    return z.results(call);
  }

  private static Term linear(Term x, Term weights) {
    return x.through(new Linear(), weights);
  }

  private static Node frequencies(Call call, boolean signed) {
    call.ignore("dtype", "layout", "device", "pin_memory");
    int n = Calls.positive(Calls.integer(call, "n"), "the number of points");
    double step = 1 / (n * call.number("d").orElse(1));
    return Term.floats(
            call.builder(),
            Calls.resultShape(call),
            i -> (signed && i >= (n + 1) / 2 ? i - n : i) * step)
        .node();
  }
}
