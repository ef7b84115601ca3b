/* Written by Tosail. The next compile replaces this file. */
#include "model_program.h"

#include <math.h>

const model_input0_t model_golden_input0[16] = {
  -0.26660153f, 1.143186f, -0.059259165f, 1.0108461f, 1.2007596f, -0.8896715f, -2.332932f,
  0.71970546f, 0.11925198f, 2.1808379f, 0.5206982f, -0.076852866f, -1.1852908f, -0.20954736f,
  -0.61638963f, 0.370718f,
};

const model_output0_t model_golden_output0[4] = {
  0.24212511f, 0.19680758f, 0.30686444f, 0.2537782f,
};
