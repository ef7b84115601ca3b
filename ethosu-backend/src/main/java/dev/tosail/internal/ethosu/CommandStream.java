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
 * <p>The payload is a run of actions for the driver, one of which holds the NPU's commands. A
 * command is a 16-bit code and a 16-bit parameter, and for some codes one more word. Most commands
 * set a register. The few others start an operation on the registers as they then stand.
 *
 * @param accelerator the NPU that the stream was compiled for, such as {@code Ethos-U85-256}
 * @param operations one line for each
 */
record CommandStream(String accelerator, List<String> operations) {
  private static final String MAGIC = "COP1";
  private static final int CONFIGURE = 1;
  private static final int COMMANDS = 2;
  private static final int NOTHING = 5;
  private static final int HAS_WORD = 0x4000;
  private static final List<String> PRODUCTS = List.of("U55", "U65", "U85");

  static CommandStream decode(ByteBuffer payload) {
    String magic = StandardCharsets.US_ASCII.decode(payload.slice(0, MAGIC.length())).toString();
    checkArgument(magic.equals(MAGIC), "its command stream is not in the format %s", MAGIC);
    ByteBuffer in = payload.slice().order(ByteOrder.LITTLE_ENDIAN).position(MAGIC.length());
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
    int macs = 1 << (configuration & 0xf);
    return new CommandStream("Ethos-" + product(configuration) + "-" + macs, operations);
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
