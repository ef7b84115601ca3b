package dev.tosail.internal.ethosu;

import com.google.common.base.Splitter;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The NPU's registers while commands run, as far as they tell what an operation does. */
final class Registers {
  private static final int CONV = 0x002;
  private static final int DEPTHWISE = 0x003;
  private static final int POOL = 0x005;
  private static final int ELEMENTWISE = 0x006;
  private static final int RESIZE = 0x007;
  private static final int DMA = 0x010;
  private static final int BRANCH = 0x4100;

  private static final int INPUT_DEPTH = 0x104;
  private static final int INPUT_PRECISION = 0x105;
  private static final int OUTPUT_WIDTH = 0x111;
  private static final int OUTPUT_HEIGHT = 0x112;
  private static final int OUTPUT_DEPTH = 0x113;
  private static final int OUTPUT_PRECISION = 0x114;
  private static final int KERNEL_WIDTH = 0x120;
  private static final int KERNEL_HEIGHT = 0x121;
  private static final int KERNEL_STRIDE = 0x122;
  private static final int ACTIVATION = 0x125;
  private static final int DMA_SOURCE = 0x130;
  private static final int DMA_DESTINATION = 0x131;
  private static final int DMA_ROWS = 0x132;
  private static final int DMA_PLANES = 0x133;
  private static final int DMA_LENGTH = 0x4032;

  private static final Map<Integer, String> POOL_MODES =
      numbered("0 MAX AVERAGE REDUCE_SUM SUM NONE MIN ARGMAX_X ARGMAX_Y");
  private static final Map<Integer, String> ELEMENTWISE_MODES =
      numbered(
          "0 MUL ADD SUB MIN MAX LRELU ABS CLZ SHR SHL LSR DIV 16 CMP_EQ CMP_NE CMP_GE CMP_GT"
              + " 33 AND OR XOR NOT 42 AND_NOT");
  private static final Map<Integer, String> RESIZE_MODES = numbered("0 BILINEAR REPLICATE NEAREST");
  private static final Map<Integer, String> TRANSPOSES = numbered("1 WHC HCW WCH 6 CHW CWH");
  private static final Map<Integer, String> REVERSALS = numbered("1 H W C");

  private final boolean isU85;
  private final Map<Integer, Integer> values = new HashMap<>();

  Registers(boolean isU85) {
    this.isU85 = isU85;
  }

  /** Describes the operation that a command starts. Any other command is kept as a register. */
  Optional<String> execute(int code, int value) {
    values.put(code, value);
    return switch (code) {
      case CONV ->
          Optional.of("CONV " + kernel() + ", " + size(INPUT_DEPTH) + " channels" + flow());
      case DEPTHWISE -> Optional.of("DEPTHWISE " + kernel() + flow());
      case POOL -> Optional.of("POOL " + mode(POOL_MODES, value) + " " + kernel() + flow());
      case ELEMENTWISE -> Optional.of("ELEMENTWISE " + mode(ELEMENTWISE_MODES, value) + flow());
      case RESIZE -> Optional.of("RESIZE " + mode(RESIZE_MODES, value) + flow());
      case DMA -> Optional.of(transfer());
      case BRANCH -> Optional.of("BRANCH");
      default -> Optional.empty();
    };
  }

  private String kernel() {
    int stepY = 1 + bit(KERNEL_STRIDE, 4);
    int stepX = 1 + bit(KERNEL_STRIDE, 3);
    // The size registers hold the span of the dilated kernel.
    return (value(KERNEL_HEIGHT) / stepY + 1)
        + "x"
        + (value(KERNEL_WIDTH) / stepX + 1)
        + unlessOne(" stride ", stride(1, 9), stride(0, 6))
        + unlessOne(" dilation ", stepY, stepX);
  }

  private int stride(int lowBit, int highBit) {
    return 1 + bit(KERNEL_STRIDE, lowBit) + 2 * bit(KERNEL_STRIDE, highBit);
  }

  /** The element kinds, the result's height, width and depth, and what is fused into writing it. */
  private String flow() {
    // The U55 numbers its tables from 16, after the functions that it has built in.
    boolean table = bits(ACTIVATION, 0, 5) >= (isU85 ? 1 : 16);
    return ": "
        + type(INPUT_PRECISION, 2)
        + " -> "
        + type(OUTPUT_PRECISION, 1)
        + List.of(size(OUTPUT_HEIGHT), size(OUTPUT_WIDTH), size(OUTPUT_DEPTH))
        + (table ? ", table" : "")
        + outputOrder(", transposed to ", TRANSPOSES, bits(OUTPUT_PRECISION, 11, 3))
        + outputOrder(", reversed in ", REVERSALS, bits(OUTPUT_PRECISION, 9, 2));
  }

  private String outputOrder(String label, Map<Integer, String> names, int code) {
    return isU85 && code != 0 ? label + mode(names, code) : "";
  }

  private String type(int register, int widthBit) {
    return (bit(register, 0) == 1 ? "int" : "uint") + (Byte.SIZE << bits(register, widthBit, 2));
  }

  private String transfer() {
    int indexedBit = 11;
    int outerAxes = bits(DMA_SOURCE, 9, 2);
    String kind =
        bit(DMA_SOURCE, indexedBit) == 1
            ? "gather"
            : bit(DMA_DESTINATION, indexedBit) == 1 ? "scatter" : "copy";
    return "DMA "
        + kind
        + ": "
        + (outerAxes >= 2 ? value(DMA_PLANES) + " x " : "")
        + (outerAxes >= 1 ? value(DMA_ROWS) + " x " : "")
        + value(DMA_LENGTH)
        + " bytes";
  }

  /** Sizes are stored less one. */
  private int size(int register) {
    return value(register) + 1;
  }

  private int bit(int register, int position) {
    return bits(register, position, 1);
  }

  private int bits(int register, int lowest, int count) {
    return (value(register) >> lowest) & ((1 << count) - 1);
  }

  private int value(int register) {
    return values.getOrDefault(register, 0);
  }

  private static String unlessOne(String label, int y, int x) {
    return y == 1 && x == 1 ? "" : label + y + "x" + x;
  }

  private static String mode(Map<Integer, String> names, int code) {
    return names.getOrDefault(code, "mode " + code);
  }

  /** Names that count on from the last number before them. */
  private static Map<Integer, String> numbered(String list) {
    Map<Integer, String> names = new HashMap<>();
    int next = 0;
    for (String word : Splitter.on(' ').split(list)) {
      if (Character.isDigit(word.charAt(0))) {
        next = Integer.parseInt(word);
      } else {
        names.put(next++, word);
      }
    }
    return Map.copyOf(names);
  }
}
