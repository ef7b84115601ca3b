package dev.tosail.spi;

import dev.tosail.ir.Tensor;
import java.util.List;
import java.util.Map;

/** Runs outside programs for a back end. */
public interface Tools {
  /**
   * Runs a program in a fresh folder that holds the given files, and removes the folder afterwards.
   *
   * @throws TosailException if the program cannot be installed or started
   */
  Run run(Tool tool, List<String> arguments, Map<String, byte[]> files);

  /**
   * The numeric arrays of a NumPy {@code .npz} file that a program wrote, by name. Unsigned types
   * wider than a byte arrive as int64.
   */
  Map<String, Tensor> readArrays(byte[] npz);

  /**
   * A program from PyPI, which is installed into the user's cache on first use.
   *
   * @param command the executable's name, such as {@code vela}
   * @param requirement the package with its pinned version, such as {@code ethos-u-vela==5.2.0}
   * @param override the environment variable by which users name their own copy
   */
  record Tool(String command, String requirement, String override) {}

  /**
   * A finished run.
   *
   * @param exitCode the program's status
   * @param output what it printed on both streams
   * @param files what it wrote, by path within the folder, with forward slashes
   */
  record Run(int exitCode, String output, Map<String, byte[]> files) {}
}
