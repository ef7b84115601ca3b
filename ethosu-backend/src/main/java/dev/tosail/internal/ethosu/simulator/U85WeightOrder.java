package dev.tosail.internal.ethosu.simulator;

import dev.tosail.internal.ethosu.stream.Accelerator;
import java.util.ArrayList;
import java.util.List;

/** The order of the U85. Its decoders take four output channels each, in turn. */
final class U85WeightOrder extends WeightOrder {
  private static final int OUTPUT_RUN = 4;

  private final int decoders;
  private final int outputGroup;
  private final int inputBlock;
  private final int inputGroup;
  private final int inputRun;
  private final int tapMultiple;

  /** The taps of zeros that a depthwise convolution has after each ten. */
  private final int fillerTaps;

  U85WeightOrder(Layout layout, Accelerator accelerator) {
    super(layout);
    int macs = accelerator.macs();
    boolean wide = layout.wideInput();
    boolean sparse = layout.blocking().sparse();
    decoders = accelerator.decoders();
    outputGroup = layout.blocking().outputGroup();
    Untested.refuseIf(outputGroup < OUTPUT_RUN * decoders, "has a microblock that this NPU lacks");
    if (partKernel) {
      inputBlock = 16;
    } else if (sparse) {
      inputBlock = wide ? 64 : 128;
    } else {
      inputBlock = macs <= 256 && outputGroup == 16 ? 32 : 64;
    }
    inputGroup = depthwise ? 1 : partKernel && wide && !sparse ? 8 : inputBlock;
    inputRun = depthwise ? 1 : sparse ? 16 : 8;
    tapMultiple = depthwise ? 10 : !partKernel ? 1 : wide || sparse ? 10 : 5;
    fillerTaps = !depthwise || (!wide && macs <= 256) ? 0 : macs <= 512 ? 2 : 6;
  }

  /** Each decoder's part of a stream in the fast format, in which their shares alternate. */
  List<short[]> deal(short[] weights) {
    if (decoders == 1) {
      return List.of(weights);
    }
    Untested.refuseIf(depthwise, "is depthwise with fast weights for several decoders");
    int share = outputGroup * inputGroup * tapMultiple / decoders;
    int rounds = weights.length / (share * decoders);
    List<short[]> parts = new ArrayList<>();
    for (int decoder = 0; decoder < decoders; decoder++) {
      short[] part = new short[rounds * share];
      for (int round = 0; round < rounds; round++) {
        System.arraycopy(weights, (round * decoders + decoder) * share, part, round * share, share);
      }
      parts.add(part);
    }
    return parts;
  }

  @Override
  void walk(int decoder, int unused) {
    int outputBlock = layout.blocking().outputBlock();
    int inputBlocks = (layout.inputs() + inputBlock - 1) / inputBlock;
    List<Part> parts = parts(true);
    boolean backwards = false;
    for (int block = 0; block < layout.outputs(); block += outputBlock, backwards = !backwards) {
      int blockEnd = Math.min(layout.outputs(), block + outputBlock);
      for (int i = 0; i < inputBlocks; i++) {
        int inputs = (backwards ? inputBlocks - 1 - i : i) * inputBlock;
        int inputsEnd = Math.min(layout.inputs(), inputs + inputBlock);
        for (Part part : parts) {
          for (int input = inputs; input < inputsEnd; input += inputGroup) {
            for (int group = block; group < blockEnd; group += outputGroup) {
              takeTaps(part, group + decoder * OUTPUT_RUN, input);
            }
          }
        }
      }
    }
  }

  /** The taps come by the phases of the stride, and in each phase every second row is backwards. */
  private void takeTaps(Part part, int firstOutput, int firstInput) {
    int strideY = depthwise || partKernel ? layout.stride().get(0) : 1;
    int strideX = depthwise || partKernel ? layout.stride().get(1) : 1;
    int tapSize = inputGroup * outputGroup / decoders;
    int taps = 0;
    for (int phase = 0; phase < strideY * strideX; phase++) {
      int left = phase % strideX;
      int columns = (part.width() - left + strideX - 1) / strideX;
      for (int y = phase / strideX, row = 0; y < part.height(); y += strideY, row++) {
        for (int column = 0; column < columns; column++) {
          int x = left + (row % 2 == 0 ? column : columns - 1 - column) * strideX;
          takeTap(firstOutput, part.top() + y, part.left() + x, firstInput);
          skip(++taps % tapMultiple == 0 ? fillerTaps * tapSize : 0);
        }
      }
    }
    int missing = shortfall(taps, tapMultiple);
    skip(missing == 0 ? 0 : (missing + fillerTaps) * tapSize);
  }

  private void takeTap(int firstOutput, int y, int x, int firstInput) {
    for (int input = firstInput; input < firstInput + inputGroup; input += inputRun) {
      for (int run = 0; run < outputGroup; run += OUTPUT_RUN * decoders) {
        for (int i = 0; i < OUTPUT_RUN; i++) {
          take(firstOutput + run + i, y, x, input, inputRun);
        }
      }
    }
  }
}
