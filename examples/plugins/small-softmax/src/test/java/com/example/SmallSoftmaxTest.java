package com.example;

import dev.tosail.spi.OperatorSupportCheck;
import dev.tosail.testkit.laws.SupportCheckLaws;

class SmallSoftmaxTest implements SupportCheckLaws {
  @Override
  public OperatorSupportCheck check() {
    return new SmallSoftmax();
  }
}
