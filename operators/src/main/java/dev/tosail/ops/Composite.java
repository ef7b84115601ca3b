package dev.tosail.ops;

/** An operator that is nothing but its formula, which replaces it before quantization. */
public interface Composite extends Expandable {}
