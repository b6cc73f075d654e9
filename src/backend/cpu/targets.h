// The instruction sets that Highway leaves out. It must come before any other of Highway's headers.
#pragma once

#include <hwy/detect_compiler_arch.h>

// Vectors of unknown length cannot be kept in arrays. The rest would add nothing to these kernels.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
