package dev.tosail.integration.fuzz;

import java.io.IOException;
import java.nio.file.Path;

/**
 * A file, and how the product reads it.
 *
 * @param name its suffix tells how it is mutated
 */
@SuppressWarnings("ArrayRecordComponent")
record Input(String name, byte[] bytes, Reading reading) {
  /** Returns if the file is accepted. */
  interface Reading {
    void read(Path file) throws IOException;
  }
}
