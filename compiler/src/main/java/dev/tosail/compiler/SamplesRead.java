package dev.tosail.compiler;

/**
 * What a compile found in a user's file or folder of samples.
 *
 * @param use {@code calibration} or {@code test}
 * @param count how many samples were read
 * @param source the file or folder, with the arrays or columns that were read and those left out
 */
public record SamplesRead(String use, int count, String source) {}
