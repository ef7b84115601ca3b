package dev.tosail.internal.compiler;

import dev.tosail.spi.Backend;

/** A TOSA file and what the back end made of it. */
public record CompiledRegion(TosaFile tosa, Backend.Compiled compiled) {}
