package dev.tosail.internal.torch;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.Random;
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

    assertThat(StandardCharsets.UTF_8.decode(MappedZip.of(zip).read("a")).toString())
        .isEqualTo("hi");
  }

  @Property(seed = "1", tries = 500)
  void aChangedByteIsHarmlessOrReported(@ForAll long seed) throws IOException {
    Random random = new Random(seed);
    byte[] bytes = Files.readAllBytes(Fixtures.path("dynamic"));
    ByteBuffer original = MappedZip.of(ByteBuffer.wrap(bytes.clone())).read(ENTRY);
    bytes[random.nextInt(bytes.length)] = (byte) random.nextInt();

    try {
      assertThat(MappedZip.of(ByteBuffer.wrap(bytes)).read(ENTRY)).isEqualTo(original);
    } catch (ZipException e) {
      assertThat(e).message().isNotEmpty();
    }
  }
}
