// Runs the golden call of `tosail compile model.pt2 --emit c` on the ExecuTorch runtime, without a
// heap. It is for a model with one input and one output. On a board, first start the NPU's driver.

#include <executorch/extension/data_loader/buffer_data_loader.h>
#include <executorch/runtime/executor/program.h>
#include <executorch/runtime/platform/runtime.h>

#include <cstdio>
#include <cstring>

#include "model_program.h"

using namespace executorch::runtime;
using executorch::aten::Tensor;
using executorch::aten::TensorImpl;

// The runtime's own structures. Their size depends on its version and on the number of operators.
alignas(16) static uint8_t method_pool[32 * 1024];
alignas(16) static uint8_t planned[MODEL_PLANNED_BYTES];
// The NPU must reach this one. The rest is room for alignment, and for CPU kernels.
alignas(16) static uint8_t scratch[MODEL_SCRATCH_BYTES + 1024];

static int fail(const char* step, Error error) {
  std::printf("%s failed with 0x%x\n", step, static_cast<unsigned>(error));
  return 1;
}

int main() {
  runtime_init();
  executorch::extension::BufferDataLoader loader(model_program, MODEL_PROGRAM_BYTES);
  Result<Program> program = Program::load(&loader);
  if (!program.ok()) return fail("loading the program", program.error());

  MemoryAllocator method_allocator(sizeof method_pool, method_pool);
  MemoryAllocator temp_allocator(sizeof scratch, scratch);
  Span<uint8_t> buffer(planned, sizeof planned);
  HierarchicalAllocator planned_memory({&buffer, 1});
  MemoryManager memory(&method_allocator, &planned_memory, &temp_allocator);
  Result<Method> method = program->load_method("forward", &memory);
  if (!method.ok()) return fail("loading the method", method.error());

  // The runtime only reads this tensor, and copies it into the planned memory.
  TensorImpl::SizesType sizes[] = MODEL_INPUT0_SHAPE;
  TensorImpl::DimOrderType dim_order[] = MODEL_INPUT0_DIM_ORDER;
  TensorImpl input(method->method_meta().input_tensor_meta(0)->scalar_type(), MODEL_INPUT0_RANK,
                   sizes, const_cast<model_input0_t*>(model_golden_input0), dim_order);
  Error error = method->set_input(Tensor(&input), 0);
  if (error != Error::Ok) return fail("setting the input", error);
  error = method->execute();
  if (error != Error::Ok) return fail("the call", error);

  const void* output = method->get_output(0).toTensor().const_data_ptr();
  const bool equal = std::memcmp(output, model_golden_output0, MODEL_OUTPUT0_BYTES) == 0;
  std::puts(equal ? "The output is the golden one." : "The output differs from the golden one.");
  return equal ? 0 : 1;
}
