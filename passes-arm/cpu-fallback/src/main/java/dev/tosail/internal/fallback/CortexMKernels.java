package dev.tosail.internal.fallback;

import dev.tosail.ir.Conversion;
import dev.tosail.ir.DType;
import dev.tosail.ir.KernelCall;
import dev.tosail.ir.Node;
import java.util.List;
import java.util.Set;

/** The conversions of ExecuTorch's Cortex-M library, which use Helium where there is one. */
final class CortexMKernels {
  private static final String LIBRARY = "cortex_m::";
  private static final Set<DType> CODE_TYPES = Set.of(DType.INT8, DType.INT16);

  /** Its dequantize lacks the last argument of the general one, the result's type. */
  private static final int ARGUMENTS = 6;

  private CortexMKernels() {}

  static boolean has(KernelCall call) {
    return call.kernel().startsWith(LIBRARY);
  }

  /** That library's kernel for a node, if it has one, and otherwise the given call. */
  static KernelCall instead(KernelCall call, Node node) {
    if (!(call.meaning() instanceof Conversion)) {
      return call;
    }
    boolean quantizes = call.meaning() == Conversion.QUANTIZE;
    DType floats = (quantizes ? node.input(0) : node).type().dtype();
    DType codes = (quantizes ? node : node.input(0)).type().dtype();
    return floats == DType.FLOAT32 && CODE_TYPES.contains(codes)
        ? new KernelCall(
            call.meaning(),
            call.kernel().replaceFirst(".*::", LIBRARY),
            call.arguments().subList(0, ARGUMENTS),
            List.of())
        : call;
  }
}
