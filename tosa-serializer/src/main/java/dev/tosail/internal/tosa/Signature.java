package dev.tosail.internal.tosa;

import com.google.common.base.Splitter;
import java.util.List;
import java.util.Locale;

/**
 * How a version of the format stores one operator.
 *
 * @param name as in the specification
 * @param code the operator's number
 * @param attributeCode the number of its attribute table, or 0 if it has none
 * @param parameters in the order of their slots or operand positions
 */
record Signature(String name, int code, int attributeCode, List<Parameter> parameters) {
  /** Something that configures an operator, as opposed to a value that it computes on. */
  record Parameter(String name, Form form) {
    /** Reads {@code name:form}. */
    static Parameter parse(String text) {
      List<String> parts = Splitter.on(':').splitToList(text);
      return new Parameter(parts.get(0), Form.valueOf(parts.get(1).toUpperCase(Locale.ROOT)));
    }

    /** Its name in the attribute table, where an element may have a field for each kind. */
    String field() {
      return form == Form.REAL ? name + "_fp" : name;
    }
  }

  List<Parameter> attributes() {
    return parameters.stream().filter(p -> !p.form.isOperand()).toList();
  }

  List<Parameter> operands() {
    return parameters.stream().filter(p -> p.form.isOperand()).toList();
  }

  Layout attributeLayout() {
    return new Layout(attributes().stream().map(Parameter::field).toList());
  }
}
