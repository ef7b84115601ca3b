/* Written by Tosail. The next compile replaces this file. */
#ifndef MODEL_PROGRAM_H
#define MODEL_PROGRAM_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The .pte file, aligned to 16 bytes. */
#define MODEL_PROGRAM_BYTES 11056
extern const uint8_t model_program[MODEL_PROGRAM_BYTES];

/* The one buffer of the method's planned memory. */
#define MODEL_PLANNED_BYTES 80
/* What a call of a delegate takes from the temp allocator. */
#define MODEL_SCRATCH_BYTES 96
/* The cache in dedicated SRAM, which is the firmware's ethosu_fast_scratch. */
#define MODEL_FAST_SCRATCH_BYTES 0

/* The kernels to link. */
#define MODEL_KERNELS "quantized_decomposed::dequantize_per_tensor.out,quantized_decomposed::quantize_per_tensor.out"
/* The firmware must be built for the same NPU and memory mode. */
#define MODEL_COMPILE_FLAGS "--accelerator-config=ethos-u55-128 --config=Arm/vela.ini --output-format=raw --system-config=Ethos_U55_High_End_Embedded --memory-mode=Shared_Sram"

#define MODEL_INPUT_COUNT 1
#define MODEL_OUTPUT_COUNT 1

/* Elements lie in memory with the first axis of DIM_ORDER outermost.
   A code stands for (code - ZERO_POINT) * SCALE.
   The golden outputs are those of the method's first call on the golden inputs. */

#define MODEL_INPUT0_NAME "x"
#define MODEL_INPUT0_DTYPE "float32"
#define MODEL_INPUT0_RANK 2
#define MODEL_INPUT0_SHAPE {1, 16}
#define MODEL_INPUT0_DIM_ORDER {0, 1}
#define MODEL_INPUT0_ELEMENTS 16
#define MODEL_INPUT0_BYTES 64
typedef float model_input0_t;
extern const model_input0_t model_golden_input0[16];

#define MODEL_OUTPUT0_NAME "output0"
#define MODEL_OUTPUT0_DTYPE "float32"
#define MODEL_OUTPUT0_RANK 2
#define MODEL_OUTPUT0_SHAPE {1, 4}
#define MODEL_OUTPUT0_DIM_ORDER {0, 1}
#define MODEL_OUTPUT0_ELEMENTS 4
#define MODEL_OUTPUT0_BYTES 16
typedef float model_output0_t;
extern const model_output0_t model_golden_output0[4];

#ifdef __cplusplus
}
#endif

#endif
