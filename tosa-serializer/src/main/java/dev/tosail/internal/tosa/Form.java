package dev.tosail.internal.tosa;

/** How a version of the format stores one parameter of an operator. */
enum Form {
  INT,
  FLAG,
  INTS,
  TEXT,
  /** The number of a name in one of the version's enumerations. */
  ENUM,
  /** The bytes of one element of the operator's first operand. */
  ELEMENT,
  /** Bytes that mean nothing to us. */
  OPAQUE,
  /** An operand after the operator's own, which CONST produces. */
  CONST,
  /** An operand after the operator's own, which CONST_SHAPE produces. */
  SHAPE;

  boolean isOperand() {
    return this == CONST || this == SHAPE;
  }
}
