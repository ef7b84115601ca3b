package dev.tosail.internal.torch.aten;

import com.google.common.math.IntMath;
import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ir.Shape;
import dev.tosail.ops.Convolution;
import dev.tosail.ops.Unary;
import dev.tosail.ops.Window;
import dev.tosail.spi.Call;
import java.math.RoundingMode;
import java.util.List;

/**
 * {@code stft} as a convolution whose kernels are the windowed waves, and {@code istft} as the
 * transposed one.
 */
final class ShortTimeFourier {
  private ShortTimeFourier() {}

  static void addTo(Catalog aten) {
    aten.addSeveral("stft.default", ShortTimeFourier::analyse);
    aten.in("complex").addSeveral("stft.default", ShortTimeFourier::analyse);
    aten.in("complex").addSeveral("istft", ShortTimeFourier::synthesize);
  }

  /** PyTorch has padded a centred signal by now. Only the taps under the window are kept. */
  private static List<Node> analyse(Call call) {
    call.ignore("onesided", "return_complex");
    Builder b = call.builder();
    int points = points(call);
    Term window = window(call);
    int taps = window.shape().size();
    int margin = (points - taps) / 2;
    Complex signal = Complex.of(call, "self");
    Shape given = signal.real().shape();
    Shape result = Calls.resultShape(call);
    int bins = result.dim(given.rank() - 1);
    int frames = result.dim(given.rank());
    int start = call.flag("align_to_window").orElse(false) ? 0 : margin;
    int hop = hop(call);
    int roots = isNormalized(call) ? 1 : 0;
    Complex kernels =
        new FourierBasis(points, /* inverse= */ false, roots, /* mirrored= */ false)
            .matrix(b, bins, points)
            .map(waves -> waves.slice(1, margin, taps).times(window));
    int hops = IntMath.divide(taps, hop, RoundingMode.UP);
    int width = Math.min(hop, taps);
    Complex spectra =
        signal
            .map(x -> x.reshape(given.size(0, given.rank() - 1), given.dim(-1)))
            .map(x -> inHops(x, start, frames + hops - 1, hop).slice(1, 0, width))
            .through(
                kernels.map(waves -> inHops(waves, 0, hops, width)),
                1,
                (x, weights) -> x.through(new Convolution(Window.of(hops), 1), weights));
    return call.resultTypes().size() == 1
        ? List.of(Calls.shaped(call, spectra.interleaved()))
        : spectra.map(part -> new Term(b, Calls.shaped(call, part.node()))).results(call);
  }

  /** The samples of each hop become channels, which an NPU takes far faster than a long stride. */
  private static Term inHops(Term rows, int start, int hops, int hop) {
    int length = Math.min(hops * hop, rows.shape().dim(1) - start);
    return rows.slice(1, start, length)
        .pad(1, 0, hops * hop - length)
        .reshape(rows.shape().dim(0), hops, hop)
        .transpose(0, 2, 1);
  }

  /** The overlapping frames are added, and divided by the sum of their windows' squares. */
  private static List<Node> synthesize(Call call) {
    call.ignore("onesided", "return_complex", "length");
    Builder b = call.builder();
    int points = points(call);
    int hop = hop(call);
    Term given = window(call);
    int margin = (points - given.shape().size()) / 2;
    Term window = given.pad(0, margin, points - margin - given.shape().size());
    Complex spectra = Complex.of(call, "self");
    Shape shape = spectra.real().shape();
    int frames = shape.dim(-1);
    FourierBasis basis =
        new FourierBasis(
            points,
            /* inverse= */ true,
            isNormalized(call) ? 1 : 2,
            call.resultTypes().size() == 1);
    int bins = basis.inputs();
    Complex kernels =
        basis
            .matrix(b, points, bins)
            .map(waves -> waves.transpose(1, 0).times(window).reshape(1, bins, points));
    Term ones = Term.floats(b, Shape.of(1, 1, frames), i -> 1);
    Term envelope = overlap(ones, window.times(window).reshape(1, 1, points), hop);

    int start = call.flag("center").orElse(true) ? points / 2 : 0;
    int length = Calls.resultShape(call).dim(-1);
    int known = Math.min(length, envelope.shape().dim(2) - start);
    Term gain = envelope.slice(2, start, known).then(Unary.RECIPROCAL);
    return spectra
        .map(z -> z.reshape(shape.size(0, shape.rank() - 2), shape.dim(-2), frames))
        .map(z -> z.slice(1, 0, bins))
        .through(kernels, 1, (z, weights) -> overlap(z, weights, hop))
        .map(y -> y.slice(2, start, known).times(gain).pad(2, 0, length - known))
        .map(y -> new Term(b, Calls.shaped(call, y.node())))
        .results(call);
  }

  private static Term overlap(Term frames, Term kernels, int hop) {
    Window window = Window.of(kernels.shape().dim(2)).withStride(List.of(hop));
    return frames.through(new TransposedConvolution(window, List.of(0), 1), kernels);
  }

  private static int points(Call call) {
    return Calls.positive(Calls.integer(call, "n_fft"), "n_fft");
  }

  private static int hop(Call call) {
    return Calls.positive(call.integer("hop_length").orElse(points(call) / 4), "hop_length");
  }

  private static boolean isNormalized(Call call) {
    return call.flag("normalized").orElse(false);
  }

  private static Term window(Call call) {
    int taps = Calls.positive(call.integer("win_length").orElse(points(call)), "win_length");
    if (call.optionalTensor("window").isEmpty()) {
      return Term.floats(call.builder(), Shape.of(taps), i -> 1);
    }
    return Term.of(call, "window").reshape(taps);
  }
}
