package com.example;

import dev.tosail.spi.OperatorSupportCheck;
import dev.tosail.testkit.Model;
import dev.tosail.testkit.TestPipeline;
import dev.tosail.testkit.laws.SupportCheckLaws;
import net.jqwik.api.Example;

class SmallSoftmaxTest implements SupportCheckLaws {
  @Override
  public OperatorSupportCheck check() {
    return new SmallSoftmax();
  }

  @Example
  void leavesASoftmaxAtTheLimitToTheCpu() {
    TestPipeline.notSupported(softmax(), "softmax", "64 values", 0).run();
  }

  @Example
  void letsALargerOnePass() {
    TestPipeline.tosaInt(softmax()).configure("small-softmax", "max-elements", 63).run();
  }

  private static Model softmax() {
    return Model.parse(
        """
        tosail-ir 1
        input %x : float32[1, 64]
        %y = softmax{axis=1}(%x)
        output %y
        """);
  }
}
