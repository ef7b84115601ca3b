package com.example;

import dev.tosail.spi.Quantizer;
import dev.tosail.testkit.laws.QuantizerLaws;

class PowersOfTwoTest implements QuantizerLaws {
  @Override
  public Quantizer quantizer() {
    return new PowersOfTwo();
  }
}
