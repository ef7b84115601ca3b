package dev.tosail.internal.compiler.samples;

import dev.tosail.internal.compiler.FileErrors;
import dev.tosail.internal.torch.WrongFile;
import dev.tosail.ir.DType;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.spi.TosailException;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.Set;
import javax.sound.sampled.AudioFormat;
import javax.sound.sampled.AudioFormat.Encoding;
import javax.sound.sampled.AudioInputStream;
import javax.sound.sampled.AudioSystem;
import javax.sound.sampled.UnsupportedAudioFileException;

/** A WAV file, with the values that torchaudio and soundfile give. It is read a frame at a time. */
final class Sound implements Frames.Rows {
  private static final Set<Encoding> COMPANDED = Set.of(Encoding.ULAW, Encoding.ALAW);

  private final Path file;
  private final AudioFormat format;
  private final int length;
  private final int columns;
  private final boolean asFloats;

  private Sound(Path file, Graph.Port input) {
    this.file = file;
    try (AudioInputStream in = open()) {
      format = in.getFormat();
      length = (int) Math.min(in.getFrameLength(), Integer.MAX_VALUE);
    } catch (IOException e) {
      throw unreadable(FileErrors.describe(e), e);
    }
    if (length <= 0) {
      throw new TosailException(file, "it holds no sound", "Remove it");
    }
    columns = Frames.fit(format.getChannels(), input.userShape()) ? format.getChannels() : 1;
    asFloats = input.node().type().values().dtype().isFloat();
  }

  static void assign(Path file, Graph.Port input, Assignment into) {
    Sound sound = new Sound(file, input);
    int channels = sound.format.getChannels();
    if (!Frames.fit(sound.columns, input.userShape())) {
      throw new TosailException(
          file,
          "the input %s %s is no waveform of %s"
              .formatted(
                  input.name(),
                  input.userShape(),
                  channels == 1 ? "one channel" : channels + " channels"),
          "If the model takes features, such as a spectrogram, save those with numpy.savez");
    }
    // A file that is cut short fails here, and not in the middle of a compile.
    sound.read(sound.length - 1, 1);
    String rate = Math.round(sound.format.getSampleRate()) + " Hz";
    into.requireOneForm(file, rate, "Resample all files to the rate that the model was trained on");
    into.note(rate);
    if (sound.columns < channels) {
      into.note("channels averaged");
    }
    int frame = Frames.rowsIn(input.userShape(), sound.columns);
    if (sound.length < frame) {
      into.note("padded with silence");
    } else if (sound.length % frame > 0) {
      into.leaveOut("the ends that fill no sample");
    }
    into.give(input, new Frames(file, sound, Math.max(sound.length, frame), sound.columns, input));
  }

  private AudioInputStream open() throws IOException {
    try {
      AudioInputStream in = AudioSystem.getAudioInputStream(file.toFile());
      return COMPANDED.contains(in.getFormat().getEncoding())
          ? AudioSystem.getAudioInputStream(Encoding.PCM_SIGNED, in)
          : in;
    } catch (UnsupportedAudioFileException | IllegalArgumentException e) {
      throw new IOException("it is no WAV file, or its samples are compressed", e);
    }
  }

  @Override
  public Tensor read(int first, int count) {
    int present = Math.min(count, length - first);
    ByteBuffer bytes;
    try (AudioInputStream in = open()) {
      long start = (long) first * format.getFrameSize();
      byte[] all = new byte[present * format.getFrameSize()];
      if (in.skip(start) < start || in.readNBytes(all, 0, all.length) < all.length) {
        throw new EOFException();
      }
      bytes =
          ByteBuffer.wrap(all)
              .order(format.isBigEndian() ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN);
    } catch (IOException e) {
      throw unreadable("it is cut short", e);
    }
    int mixed = format.getChannels() / columns;
    float[] values = new float[count * columns];
    for (int i = 0; i < present * columns; i++) {
      double sum = 0;
      for (int channel = 0; channel < mixed; channel++) {
        sum += next(bytes);
      }
      values[i] = (float) (asFloats ? sum / mixed : Math.floor(sum / mixed * -Short.MIN_VALUE));
    }
    return Tensor.ofFloats(TensorType.of(DType.FLOAT32, values.length), values);
  }

  /** The JDK's own conversion divides positive values by 32767, where Python's libraries do not. */
  private double next(ByteBuffer bytes) {
    int size = format.getFrameSize() / format.getChannels();
    if (format.getEncoding().equals(Encoding.PCM_FLOAT)) {
      return size == Float.BYTES ? bytes.getFloat() : bytes.getDouble();
    }
    long bits = 0;
    for (int i = 0; i < size; i++) {
      int place = format.isBigEndian() ? i : size - 1 - i;
      bits |= (long) bytes.get() << (Long.SIZE - Byte.SIZE) >>> (Byte.SIZE * place);
    }
    boolean isUnsigned = format.getEncoding().equals(Encoding.PCM_UNSIGNED);
    return (isUnsigned ? bits ^ Long.MIN_VALUE : bits) * 0x1p-63;
  }

  private TosailException unreadable(String cause, IOException e) {
    WrongFile.refuseFailedDownload(file);
    return new TosailException(
        file,
        "it cannot be read as sound: " + cause,
        "Remove it, or save it again as WAV with PCM samples",
        e);
  }
}
