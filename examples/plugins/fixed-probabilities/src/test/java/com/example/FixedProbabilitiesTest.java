package com.example;

import dev.tosail.ir.DType;
import dev.tosail.spi.Quantizer;
import dev.tosail.testkit.Held;
import dev.tosail.testkit.Model;
import dev.tosail.testkit.TestPipeline;
import dev.tosail.testkit.laws.QuantizerLaws;
import net.jqwik.api.Example;

class FixedProbabilitiesTest implements QuantizerLaws {
  @Override
  public Quantizer quantizer() {
    return new FixedProbabilities();
  }

  @Example
  void fixesTheCodesOfASigmoid() {
    Model model =
        Model.parse(
            """
            tosail-ir 1
            input %x : float32[1, 8]
            %y = sigmoid(%x)
            output %y
            """);
    Held fixed = Held.as(DType.INT8).scale(1.0 / 256).zeroPoint(-128);
    TestPipeline.annotations(model, expected -> expected.output(0, fixed)).run();
  }
}
