package dev.tosail.internal.torch;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.zip.ZipException;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class MappedZipTest {
  private static final String ENTRY = "archive/models/model.json";

  /** One entry "a" that holds "hi", whose sizes and offset are in the 64-bit extra field. */
  @Test
  void readsTheFieldsOfALargeArchive() throws IOException {
    ByteBuffer zip = ByteBuffer.allocate(33 + 75 + 22).order(ByteOrder.LITTLE_ENDIAN);
    zip.putInt(0, 0x04034b50).putChar(26, (char) 1).put(30, "ahi".getBytes(StandardCharsets.UTF_8));
    ByteBuffer entry = zip.slice(33, 75).order(ByteOrder.LITTLE_ENDIAN);
    entry
        .putInt(0, 0x02014b50)
        .putInt(20, -1)
        .putInt(24, -1)
        .putChar(28, (char) 1)
        .putChar(30, (char) 28)
        .putInt(42, -1);
    entry
        .position(46)
        .put((byte) 'a')
        .putChar((char) 1)
        .putChar((char) 24)
        .putLong(2)
        .putLong(2)
        .putLong(0);
    zip.putInt(108, 0x06054b50).putInt(108 + 12, 75).putInt(108 + 16, 33);

    assertThat(StandardCharsets.UTF_8.decode(open(zip.array()).read("a")).toString())
        .isEqualTo("hi");
  }

  @Property(seed = "1", tries = 500)
  void aChangedByteIsHarmlessOrReported(@ForAll long seed) throws IOException {
    Random random = new Random(seed);
    byte[] bytes = Files.readAllBytes(Fixtures.path("dynamic"));
    ByteBuffer original = open(bytes).read(ENTRY);
    bytes[random.nextInt(bytes.length)] = (byte) random.nextInt();

    try {
      assertThat(open(bytes).read(ENTRY)).isEqualTo(original);
    } catch (ZipException | Limit.Exceeded e) {
      assertThat(e).message().isNotEmpty();
    }
  }

  @Test
  void keepsMoreEntriesAtHandThanAProcessHasMappings() throws IOException {
    MappedZip zip = open(Files.readAllBytes(Path.of("../examples/argmax/model.pt2")));
    List<ByteBuffer> kept = new ArrayList<>();
    while (kept.size() < 100_000) {
      kept.add(zip.read("model/byteorder"));
    }
    assertThat(Set.copyOf(kept)).containsExactly(StandardCharsets.UTF_8.encode("little"));
  }

  /** The channel is closed by then, so this also shows that a small file is mapped only once. */
  private static MappedZip open(byte[] bytes) throws IOException {
    Path file = Files.write(Files.createTempFile("archive", ".zip"), bytes);
    try (FileChannel channel = FileChannel.open(file)) {
      return MappedZip.of(channel);
    } finally {
      Files.delete(file);
    }
  }
}
