package dev.tosail.internal.pte;

import java.util.List;

/**
 * A written program.
 *
 * @param bytes the {@code .pte} file
 * @param plannedBytes the memory that the runtime needs for tensors
 * @param kernels the name of each kernel call, in order, the copies that write states included
 */
@SuppressWarnings("ArrayRecordComponent") // The file is large, and only passes through.
public record Program(byte[] bytes, long plannedBytes, List<String> kernels) {}
