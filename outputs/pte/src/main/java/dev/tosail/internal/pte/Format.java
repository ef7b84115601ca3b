package dev.tosail.internal.pte;

import com.google.common.collect.ImmutableBiMap;
import dev.tosail.internal.pte.Field.Bytes;
import dev.tosail.internal.pte.Field.Child;
import dev.tosail.internal.pte.Field.Children;
import dev.tosail.internal.pte.Field.Scalar;
import dev.tosail.internal.pte.Field.Scalars;
import dev.tosail.internal.pte.Field.Union;
import dev.tosail.ir.DType;

/**
 * The parts of the {@code .pte} format that Tosail writes or reads: a nested class for each table.
 */
final class Format {
  static final String IDENTIFIER = "ET12";

  /** Of tensors, in the file and in planned memory, and of delegates' blobs. */
  static final int ALIGNMENT = 16;

  static final int MAX_RANK = 16;

  static final ImmutableBiMap<DType, Long> ELEMENT_CODES =
      ImmutableBiMap.of(
          DType.UINT8,
          0L,
          DType.INT8,
          1L,
          DType.INT16,
          2L,
          DType.INT32,
          3L,
          DType.INT64,
          4L,
          DType.FLOAT16,
          5L,
          DType.FLOAT32,
          6L,
          DType.FLOAT64,
          7L,
          DType.BOOL,
          11L,
          DType.BFLOAT16,
          15L);

  private Format() {}

  static long aligned(long size) {
    return (size + ALIGNMENT - 1) & -ALIGNMENT;
  }

  /** Not a table: it follows the identifier, and locates the segments behind the FlatBuffer. */
  static final class Header {
    static final String MAGIC = "eh00";
    static final int START = 8;
    static final int LENGTH = 32;
    static final int SEGMENT_BASE_AT = 24;

    private Header() {}
  }

  static final class Root {
    static final Children METHODS = new Children(1);
    static final Children INLINE_BLOBS = new Children(3);
    static final Children SEGMENTS = new Children(4);
    static final Child CONSTANTS = new Child(5);
    static final Children INITIAL_VALUES = new Children(6);

    private Root() {}
  }

  static final class InlineBlob {
    static final Bytes DATA = new Bytes(0);

    private InlineBlob() {}
  }

  static final class Segment {
    static final Scalar OFFSET = new Scalar(0, 8);
    static final Scalar SIZE = new Scalar(1, 8);

    private Segment() {}
  }

  /** Where each tensor starts in a segment. Entry 0 is a placeholder. */
  static final class Pool {
    static final Scalar SEGMENT = new Scalar(0, 4);
    static final Scalars OFFSETS = new Scalars(1, 8);

    private Pool() {}
  }

  static final class Method {
    static final Bytes NAME = new Bytes(0);
    static final Children VALUES = new Children(2);
    static final Scalars INPUTS = new Scalars(3, 4);
    static final Scalars OUTPUTS = new Scalars(4, 4);
    static final Children CHAINS = new Children(5);
    static final Children KERNELS = new Children(6);
    static final Children DELEGATES = new Children(7);

    /** Entry 0 is a placeholder. */
    static final Scalars ARENA_SIZES = new Scalars(8, 8);

    private Method() {}
  }

  static final class Chain {
    static final Scalars INPUTS = new Scalars(0, 4);
    static final Scalars OUTPUTS = new Scalars(1, 4);
    static final Children INSTRUCTIONS = new Children(2);

    private Chain() {}
  }

  static final class Instruction {
    static final Union ACTION = new Union(0);

    // The fields of both kinds of call.
    static final Scalar CALLEE = new Scalar(0, 4);
    static final Scalars ARGUMENTS = new Scalars(1, 4);

    // The fields of the other kinds: the value that they read, and a value or an instruction.
    static final Scalar SUBJECT = new Scalar(0, 4);
    static final Scalar DESTINATION = new Scalar(1, 4);

    /** In the order of the tags, which start at 1. */
    enum Kind {
      KERNEL_CALL,
      DELEGATE_CALL,
      MOVE,
      JUMP_IF_FALSE,
      FREE
    }

    private Instruction() {}
  }

  static final class Kernel {
    static final Bytes NAME = new Bytes(0);
    static final Bytes OVERLOAD = new Bytes(1);

    private Kernel() {}
  }

  static final class DelegateEntry {
    static final Bytes BACKEND = new Bytes(0);
    static final Child BLOB = new Child(1);
    static final Children SPECS = new Children(2);

    private DelegateEntry() {}
  }

  static final class BlobReference {
    static final Scalar IN_SEGMENT = new Scalar(0, 1);
    static final Scalar INDEX = new Scalar(1, 4);

    private BlobReference() {}
  }

  static final class Spec {
    static final Bytes KEY = new Bytes(0);
    static final Bytes VALUE = new Bytes(1);

    private Spec() {}
  }

  static final class Value {
    static final Union CONTENT = new Union(0);

    // The one field of each kind but the tensor. Lists hold indices of other values.
    static final Scalar NUMBER = new Scalar(0, 8);
    static final Scalar FLAG = new Scalar(0, 1);
    static final Bytes TEXT = new Bytes(0);
    static final Scalars INTEGER_ITEMS = new Scalars(0, 8);
    static final Scalars TENSOR_ITEMS = new Scalars(0, 4);

    /** In the order of the tags, which start at 1. */
    enum Kind {
      NONE,
      INTEGER,
      BOOLEAN,
      DOUBLE,
      TENSOR,
      STRING,
      INTEGER_LIST,
      DOUBLE_LIST,
      BOOLEAN_LIST,
      TENSOR_LIST,
      OPTIONAL_TENSOR_LIST
    }

    private Value() {}
  }

  static final class TensorValue {
    static final Scalar ELEMENT = new Scalar(0, 1);
    static final Scalars SIZES = new Scalars(2, 4);
    static final Scalars DIM_ORDER = new Scalars(3, 1);

    /** An entry of the initial values if the tensor has an allocation, else of the constants. */
    static final Scalar POOL_ENTRY = new Scalar(5, 4);

    static final Child ALLOCATION = new Child(6);

    private TensorValue() {}
  }

  static final class Allocation {
    static final Scalar ARENA = new Scalar(0, 4);
    static final Scalar OFFSET_LOW = new Scalar(1, 4);
    static final Scalar OFFSET_HIGH = new Scalar(2, 4);

    private Allocation() {}
  }
}
