package dev.tosail.ops.tosa;

import dev.tosail.ops.Window;

/** A convolution or pool: it slides a window over the height and width of NHWC codes or floats. */
public interface WindowOp extends CodeOp {
  /** How the kernel slides. */
  Window window();

  /** The same operator with another window. */
  WindowOp withWindow(Window other);
}
