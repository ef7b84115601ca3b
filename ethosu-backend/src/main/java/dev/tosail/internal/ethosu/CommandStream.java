package dev.tosail.internal.ethosu;

import static com.google.common.base.Preconditions.checkArgument;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

/**
 * The operations in a payload for the Ethos-U driver.
 *
 * <p>The payload is a run of actions for the driver, one of which holds the NPU's commands. For
 * Linux it is a header and the commands. A command is a 16-bit code and a 16-bit parameter, and for
 * some codes one more word. Most commands set a register. The few others start an operation on the
 * registers as they then stand.
 *
 * @param accelerator the NPU that the stream was compiled for, such as {@code Ethos-U85-256}
 * @param operations one line for each
 */
record CommandStream(String accelerator, List<String> operations) {
  private static final int MAGIC_BYTES = 4;

  // In the format COP2: where the metadata's length is, and the configuration within them.
  private static final int METADATA_LENGTH_AT = 24;
  private static final int CONFIGURATION_AT = 40;
  private static final int CONFIGURE = 1;
  private static final int COMMANDS = 2;
  private static final int NOTHING = 5;
  private static final int HAS_WORD = 0x4000;
  private static final List<String> PRODUCTS = List.of("U55", "U65", "U85");

  static CommandStream decode(ByteBuffer payload) {
    String magic = StandardCharsets.US_ASCII.decode(payload.slice(0, MAGIC_BYTES)).toString();
    ByteBuffer in = payload.slice().order(ByteOrder.LITTLE_ENDIAN).position(MAGIC_BYTES);
    if (magic.equals("COP2")) {
      int start = METADATA_LENGTH_AT + Integer.BYTES + in.getInt(METADATA_LENGTH_AT);
      int configuration = in.getInt(CONFIGURATION_AT);
      return new CommandStream(
          accelerator(configuration) + ", for direct drive",
          operations(in.slice(start, in.limit() - start), product(configuration)));
    }
    checkArgument(magic.equals("COP1"), "its command stream is in neither format COP1 nor COP2");
    int configuration = 0;
    List<String> operations = new ArrayList<>();
    while (in.hasRemaining()) {
      int action = in.get();
      int highCount = Byte.toUnsignedInt(in.get());
      int count = highCount << Character.SIZE | in.getChar();
      switch (action) {
        case CONFIGURE -> configuration = (int) in.getLong(); // The upper half is a revision.
        case COMMANDS -> {
          int bytes = count * Integer.BYTES;
          operations.addAll(operations(in.slice(in.position(), bytes), product(configuration)));
          in.position(in.position() + bytes);
        }
        default -> checkArgument(action == NOTHING, "its driver action %s is unknown", action);
      }
    }
    return new CommandStream(accelerator(configuration), operations);
  }

  private static String accelerator(int configuration) {
    return "Ethos-" + product(configuration) + "-" + (1 << (configuration & 0xf));
  }

  private static String product(int configuration) {
    int product = configuration >>> 28;
    checkArgument(product < PRODUCTS.size(), "it is for an unknown NPU");
    return PRODUCTS.get(product);
  }

  private static List<String> operations(ByteBuffer commands, String product) {
    commands.order(ByteOrder.LITTLE_ENDIAN);
    Registers registers = new Registers(product.equals("U85"));
    List<String> operations = new ArrayList<>();
    while (commands.hasRemaining()) {
      int code = commands.getChar();
      int parameter = commands.getChar();
      registers
          .execute(code, (code & HAS_WORD) == 0 ? parameter : commands.getInt())
          .ifPresent(operations::add);
    }
    return operations;
  }
}
