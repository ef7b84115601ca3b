package com.example;

import dev.tosail.compiler.CompileOptions;
import dev.tosail.compiler.CompiledProgram;
import dev.tosail.compiler.Tosail;
import java.nio.file.Path;

/** Compiles a model. The arguments are its file, its calibration file, a target and a folder. */
public final class CompileModel {
  private CompileModel() {}

  public static void main(String[] args) {
    Tosail tosail = Tosail.create();
    CompileOptions options = CompileOptions.forTarget(args[2]).withCalibration(Path.of(args[1]));
    CompiledProgram program = tosail.compile(Path.of(args[0]), options);
    program.diagnostics().forEach(System.err::println);
    System.out.println("Wrote " + program.writeTo(Path.of(args[3])));
  }
}
