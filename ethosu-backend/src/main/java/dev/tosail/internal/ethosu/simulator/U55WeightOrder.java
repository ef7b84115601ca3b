package dev.tosail.internal.ethosu.simulator;

import java.util.List;

/** The order of the U55 and the U65. Two cores take the even and the odd output channels. */
final class U55WeightOrder extends WeightOrder {
  private static final int INPUT_GROUP = 8;

  private final int inputBlock;
  private final int outputGroup;
  private final int tapMultiple;

  U55WeightOrder(Layout layout) {
    super(layout);
    inputBlock = partKernel || layout.wideInput() ? 16 : 32;
    outputGroup = layout.blocking().outputGroup();
    tapMultiple = depthwise ? 4 : !partKernel ? 1 : layout.wideInput() ? 2 : 4;
  }

  @Override
  void walk(int core, int cores) {
    int outputs = (layout.outputs() + cores - 1 - core) / cores;
    int outputBlock = Math.max(1, (layout.blocking().outputBlock() + cores - 1 - core) / cores);
    List<Part> parts = parts(false);
    for (int block = 0; block < outputs; block += outputBlock) {
      int blockEnd = Math.min(outputs, block + outputBlock);
      for (int inputs = 0; inputs < layout.inputs(); inputs += inputBlock) {
        // Part-kernel takes each group of inputs through the taps, and depth-first the whole block.
        int inputsEnd = partKernel ? Math.min(layout.inputs(), inputs + inputBlock) : inputs + 1;
        for (Part part : parts) {
          for (int input = inputs; input < inputsEnd; input += INPUT_GROUP) {
            for (int group = block; group < blockEnd; group += outputGroup) {
              takeTaps(part, group * cores + core, cores, input);
            }
          }
        }
      }
    }
  }

  private void takeTaps(Part part, int firstOutput, int outputStep, int firstInput) {
    int run = depthwise ? 1 : INPUT_GROUP;
    int depth = depthwise || partKernel ? run : inputBlock;
    for (int y = part.top(); y < part.top() + part.height(); y++) {
      for (int x = part.left(); x < part.left() + part.width(); x++) {
        for (int input = firstInput; input < firstInput + depth; input += run) {
          for (int i = 0; i < outputGroup; i++) {
            take(firstOutput + i * outputStep, y, x, input, run);
          }
        }
      }
    }
    skip(shortfall(part.height() * part.width(), tapMultiple) * depth * outputGroup);
  }
}
