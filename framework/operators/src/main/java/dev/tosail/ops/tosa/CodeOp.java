package dev.tosail.ops.tosa;

/**
 * A TOSA operator that computes on stored elements, be they floats or codes. Its result's
 * quantization only says what the codes stand for.
 */
public interface CodeOp extends TosaOp {
  @Override
  default String mnemonic() {
    return "tosa." + TosaOp.super.mnemonic();
  }

  @Override
  default boolean onCodes() {
    return true;
  }
}
