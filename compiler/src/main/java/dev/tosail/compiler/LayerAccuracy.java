package dev.tosail.compiler;

import dev.tosail.ir.DType;
import dev.tosail.ir.Origin;

/**
 * What one of the user's layers loses by being quantized.
 *
 * @param origin the layer. One that took in its neighbours, such as a batch norm, answers for them
 * @param codes what its result is held in
 * @param ownSqnr in decibels, against its float operator on the operands that it really had
 * @param sqnrSoFar in decibels, against the same layer of the float model
 * @param clipped the share of its results that lay beyond its range
 */
public record LayerAccuracy(
    Origin origin, DType codes, double ownSqnr, double sqnrSoFar, double clipped) {}
