package dev.tosail.ir;

/**
 * An operator whose result is the bytes of its one operand in another shape, so that the CPU need
 * not run it.
 */
public interface View extends Op {}
