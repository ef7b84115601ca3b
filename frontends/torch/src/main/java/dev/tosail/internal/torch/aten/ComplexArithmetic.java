package dev.tosail.internal.torch.aten;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.Splitter;
import dev.tosail.ir.Node;
import dev.tosail.ops.Clamp;
import dev.tosail.ops.Compare;
import dev.tosail.ops.Power;
import dev.tosail.ops.Unary;
import dev.tosail.spi.Call;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;

/** The operators on complex numbers in which the two parts mix. */
final class ComplexArithmetic {
  private static final Clamp POSITIVE = new Clamp(Float.MIN_NORMAL, Double.POSITIVE_INFINITY);

  private ComplexArithmetic() {}

  static void addTo(Catalog aten) {
    Catalog complex = aten.in("complex");
    complex.addSeveral(
        "complex", call -> new Complex(Term.of(call, "real"), Term.of(call, "imag")).results(call));
    complex.addSeveral(
        "polar", call -> Complex.polar(Term.of(call, "abs"), Term.of(call, "angle")).results(call));
    complex.addSeveral(
        "ones ones_like new_ones",
        call -> List.of(Factories.filled(call, 1), Factories.filled(call, 0)));
    complex.addView("view_as_real", call -> Complex.of(call, "self").interleaved());
    complex.addViews("conj _conj", call -> Complex.of(call, "self").conjugate().results(call));
    complex.addViews("mH matrix_H adjoint", ComplexArithmetic::adjoint);
    add(complex, "conj_physical _conj_physical", (call, z) -> z.conjugate());

    add(complex, "add", (call, z) -> z.plus(scaled(call, Complex.of(call, "other"))));
    add(complex, "sub", (call, z) -> z.minus(scaled(call, Complex.of(call, "other"))));
    add(complex, "rsub", (call, z) -> Complex.of(call, "other").minus(scaled(call, z)));
    add(complex, "mul multiply", (call, z) -> z.times(Complex.of(call, "other")));
    add(complex, "div divide true_divide", (call, z) -> z.over(Complex.of(call, "other")));
    add(complex, "reciprocal", (call, z) -> Complex.of(z.real().number(1)).over(z));
    add(complex, "matmul", (call, z) -> product(call, z, "other"));
    add(complex, "mm bmm", (call, z) -> product(call, z, "mat2"));
    complex.addSeveral("einsum", ComplexArithmetic::einsum);

    add(complex, "abs absolute", (call, z) -> Complex.of(z.length()));
    add(complex, "angle", (call, z) -> Complex.of(z.angle()));
    aten.add("angle", ComplexArithmetic::angleOfReal);
    add(complex, "sgn", (call, z) -> z.over(Complex.of(z.length().then(POSITIVE))));
    add(complex, "exp", (call, z) -> z.exp());
    add(complex, "log", (call, z) -> new Complex(z.length().then(Unary.LOG), z.angle()));
    add(complex, "square", (call, z) -> power(z, 2));
    add(complex, "sqrt", (call, z) -> power(z, 0.5));
    add(complex, "pow", (call, z) -> power(z, Calls.number(call, "exponent")));
  }

  private static void add(Catalog complex, String names, BiFunction<Call, Complex, Complex> f) {
    complex.addSeveral(names, call -> f.apply(call, Complex.of(call, "self")).results(call));
  }

  private static Complex scaled(Call call, Complex z) {
    return z.map(part -> part.times(call.number("alpha").orElse(1)));
  }

  private static List<Node> adjoint(Call call) {
    return Complex.of(call, "self")
        .conjugate()
        .map(part -> new Term(part.b(), Products.swapped(part.b(), part.node())))
        .results(call);
  }

  private static Node angleOfReal(Call call) {
    Term x = Term.of(call, "self");
    return x.then(Compare.GREATER_EQUAL, 0).select(x.number(0), x.number(Math.PI)).node();
  }

  private static Complex power(Complex z, double exponent) {
    return exponent == 2
        ? z.times(z)
        : Complex.polar(z.squaredLength().then(new Power(exponent / 2)), z.angle().times(exponent));
  }

  private static Complex product(Call call, Complex left, String right) {
    return left.times(
        Complex.of(call, right),
        (x, y) -> shaped(call, Products.multiply(x.b(), x.node(), y.node(), Optional.empty())));
  }

  private static List<Node> einsum(Call call) {
    call.ignore("path");
    String equation = call.text("equation").orElse("");
    List<Node> parts = call.tensors("tensors");
    checkArgument(
        parts.size() == 4 && Splitter.on(',').splitToList(equation).size() == 2,
        "a complex einsum must have two operands, both complex");
    return Complex.of(call, parts.subList(0, 2))
        .times(
            Complex.of(call, parts.subList(2, 4)),
            (x, y) -> shaped(call, Einsum.of(x.b(), equation, List.of(x.node(), y.node()))))
        .results(call);
  }

  private static Term shaped(Call call, Node x) {
    return new Term(call.builder(), Calls.shaped(call, x));
  }
}
