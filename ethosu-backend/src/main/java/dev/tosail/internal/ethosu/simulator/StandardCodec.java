package dev.tosail.internal.ethosu.simulator;

import dev.tosail.spi.Simulator.Fault;
import java.util.Arrays;

/**
 * Decodes the entropy-coded weights of all families.
 *
 * <p>A stream is a run of slices. A slice holds Golomb-Rice codes for indices into a palette, and
 * may hold a second series of them for the runs of zeros after each weight. The two series are
 * interleaved in chunks, and the remainders of each chunk's quotients follow in the next chunk.
 */
final class StandardCodec {
  private static final int NO_RUNS = 6;
  private static final int PADDING = 7;
  private static final int FIXED_WIDTH = 7;

  /** The weights may be at most so far ahead of the runs before a chunk leaves them out. */
  private static final int MOST_LEAD = 8;

  private final BitReader in;
  private final Series indices = new Series();
  private final Series runs = new Series();
  private int[] palette = {};
  private int paletteBits;
  private int directOffset;
  private short[] weights;
  private int count;

  /** The Golomb-Rice numbers of one slice, whose quotients are read ahead of their remainders. */
  private static final class Series {
    private int[] numbers = {};
    private int length;
    private int remainderBits;
    private int quotients;
    private int finished;

    /** What has been read of a quotient that goes on in the next chunk. */
    private int carry;

    void begin(int newLength, int newRemainderBits) {
      numbers = newLength > numbers.length ? new int[newLength] : numbers;
      length = newLength;
      remainderBits = newRemainderBits;
      quotients = 0;
      finished = 0;
      carry = 0;
    }

    /** Quotients beyond the length are counted, but dropped. */
    void add(int amount, boolean ends) {
      carry += amount;
      if (ends) {
        if (quotients < length) {
          numbers[quotients] = carry;
        }
        quotients++;
        carry = 0;
      }
    }

    void readRemainders(BitReader in, int upTo) {
      for (int end = Math.min(upTo, length); finished < end; finished++) {
        numbers[finished] = numbers[finished] << remainderBits | in.read(remainderBits);
      }
    }
  }

  private StandardCodec(byte[] stream) {
    in = new BitReader(stream);
    weights = new short[stream.length * 3 / 2];
  }

  static short[] decode(byte[] stream) {
    StandardCodec codec = new StandardCodec(stream);
    while (codec.in.remaining() >= 3) {
      int runDivisor = codec.in.read(3);
      if (runDivisor == PADDING) {
        codec.in.align();
      } else {
        codec.readSlice(runDivisor);
      }
    }
    return Arrays.copyOf(codec.weights, codec.count);
  }

  private void readSlice(int runDivisor) {
    int length = in.read(15) + 1;
    int divisor = in.read(3);
    boolean truncated = in.read(1) == 1;
    boolean newPalette = in.read(1) == 1;
    if (newPalette) {
      readPalette();
    }
    boolean fixedWidth = divisor == FIXED_WIDTH;
    int indexBits =
        palette.length == 0
            ? paletteBits
            : Integer.SIZE - Integer.numberOfLeadingZeros(palette.length - 1);
    indices.begin(length, fixedWidth ? indexBits : divisor);
    // A new palette brings a run before the first weight too.
    runs.begin(runDivisor == NO_RUNS ? 0 : newPalette ? length + 1 : length, runDivisor);
    while (indices.finished < indices.length || runs.finished < runs.length) {
      readChunk(fixedWidth, truncated);
    }
    emit();
  }

  private void readPalette() {
    directOffset = in.read(5);
    int size = in.read(5);
    paletteBits = in.read(3) + 2;
    palette = new int[size == 0 ? 0 : size + 1];
    Arrays.setAll(palette, i -> in.read(paletteBits));
  }

  private void readChunk(boolean fixedWidth, boolean truncated) {
    int earlierIndices = Math.min(indices.quotients, indices.length);
    int earlierRuns = runs.quotients;
    int lead = runs.length == 0 ? 0 : earlierIndices - earlierRuns;
    boolean hasIndices = lead < MOST_LEAD && earlierIndices < indices.length;
    int firstBits = hasIndices && !fixedWidth ? in.read(12) : 0;
    if (lead >= 0 && earlierRuns < runs.length) {
      int places = runs.remainderBits < 3 ? 12 : 8;
      for (int unary = in.read(places); places > 0; places--, unary >>= 1) {
        runs.add(unary & 1, (unary & 1) == 0);
      }
    }
    if (hasIndices) {
      readQuotients(firstBits, fixedWidth && indices.remainderBits > 5 ? 8 : 12, truncated);
    }
    indices.readRemainders(in, earlierIndices);
    runs.readRemainders(in, earlierRuns);
  }

  /** Each place adds 0, 1 or 2 to a quotient. After a 2 it goes on, unless it is truncated. */
  private void readQuotients(int firstBits, int places, boolean truncated) {
    int secondBits = in.read(Integer.bitCount(firstBits));
    for (int place = 0; place < places; place++) {
      int first = (firstBits >> place) & 1;
      int second = secondBits & first;
      secondBits >>= first;
      indices.add(first + second, second == 0 || truncated);
    }
  }

  private void emit() {
    long total = (long) count + indices.length;
    for (int i = 0; i < runs.length; i++) {
      total += runs.numbers[i];
    }
    if (total > WeightOrder.MOST_WEIGHTS) {
      throw new Fault("has more weights than it uses");
    }
    if (total > weights.length) {
      weights = Arrays.copyOf(weights, (int) (total * 3 / 2));
    }
    int run = runs.length > indices.length ? 1 : 0;
    count += run == 1 ? runs.numbers[0] : 0;
    for (int i = 0; i < indices.length; i++) {
      int index = indices.numbers[i];
      weights[count++] =
          signed(index < palette.length ? palette[index] : index - palette.length + directOffset);
      count += runs.length == 0 ? 0 : runs.numbers[run++];
    }
  }

  /** A code is twice the magnitude, plus 1 if the weight is negative. */
  static short signed(int code) {
    int sign = -(code & 1);
    return (short) (((code >> 1) ^ sign) - sign);
  }
}
