package dev.tosail.ir;

import static com.google.common.base.Preconditions.checkArgument;

import java.util.Optional;

/** The element kind and shape of a tensor, and what its codes stand for if it is quantized. */
public record TensorType(DType dtype, Shape shape, Optional<Quantization> quantization) {
  /** Checks that the quantization fits the elements and the shape. */
  public TensorType {
    if (quantization.isPresent()) {
      Quantization q = quantization.get();
      checkArgument(!dtype.isFloat(), "%s cannot be quantized", dtype);
      int zero = q.zeroPoint();
      checkArgument(
          zero >= dtype.min() && zero <= dtype.max(), "the zero point %s is no %s", zero, dtype);
      int axis = q.axis().orElse(-1);
      int count = q.scales().size();
      boolean fits = axis >= 0 && axis < shape.rank() && shape.dim(axis) == count;
      checkArgument(
          q.axis().isEmpty() || fits, "%s scales do not fit axis %s of %s", count, axis, shape);
    }
  }

  /** A type without quantization. */
  public static TensorType of(DType dtype, Shape shape) {
    return new TensorType(dtype, shape, Optional.empty());
  }

  /** A type without quantization. */
  public static TensorType of(DType dtype, int... dims) {
    return of(dtype, Shape.of(dims));
  }

  /** Whether the elements are codes that stand for real values. */
  public boolean isQuantized() {
    return quantization.isPresent();
  }

  /** The scale of a type that is quantized per tensor. */
  public double scale() {
    return quantization.orElseThrow().scale();
  }

  /** The code of 0, which is 0 for a type that is not quantized. */
  public int zeroPoint() {
    return quantization.map(Quantization::zeroPoint).orElse(0);
  }

  /** The same elements in another shape. */
  public TensorType withShape(Shape shape) {
    return new TensorType(dtype, shape, quantization);
  }

  /** The same shape, held as codes. */
  public TensorType quantized(DType codes, Quantization quantization) {
    return new TensorType(codes, shape, Optional.of(quantization));
  }

  /** The type of the values that this one stands for: float32 if it is quantized. */
  public TensorType values() {
    return isQuantized() ? of(DType.FLOAT32, shape) : this;
  }

  /** The type of the stored elements, without their meaning. */
  public TensorType codes() {
    return of(dtype, shape);
  }

  /** The size in memory. */
  public long bytes() {
    return ((long) shape.size() * dtype.bits() + 7) / 8;
  }

  @Override
  public String toString() {
    return dtype + shape.toString() + quantization.map(TensorType::summary).orElse("");
  }

  private static String summary(Quantization q) {
    return q.axis().isPresent()
        ? " scaled on axis " + q.axis().getAsInt()
        : " scale " + q.scale() + " zero point " + q.zeroPoint();
  }
}
