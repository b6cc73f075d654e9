// Which of Highway's targets are compiled, and which this CPU can run. It must come before any
// other of Highway's headers.
#pragma once

#include <hwy/detect_compiler_arch.h>

// Vectors of unknown length cannot be kept in arrays. The rest would add nothing to our kernels.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)

#if defined(_MSC_VER) && defined(_M_X64)
#include <hwy/targets.h>
#endif

namespace sprat {

struct InstructionSets {
  bool sse4 = false;
  bool avx2 = false;
  bool avx512 = false;
  bool neon = false;
};

/// Highway's own query would load its shared library, whose start-up calibrates a timer for longer
/// than a small job takes. These are the features that it compiles each target for.
inline InstructionSets supported_instruction_sets() {
  InstructionSets has;
#if defined(_MSC_VER) && defined(_M_X64)
  has.sse4 = (hwy::SupportedTargets() & HWY_SSE4) != 0;
  has.avx2 = (hwy::SupportedTargets() & HWY_AVX2) != 0;
  has.avx512 = (hwy::SupportedTargets() & HWY_AVX3) != 0;
#elif defined(__x86_64__)
  has.sse4 = __builtin_cpu_supports("sse4.2") && __builtin_cpu_supports("pclmul") &&
             __builtin_cpu_supports("aes");
  has.avx2 = has.sse4 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
             __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
  has.avx512 = has.avx2 && __builtin_cpu_supports("avx512f") &&
               __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
               __builtin_cpu_supports("avx512bw");
#elif defined(__aarch64__) || defined(_M_ARM64)
  has.neon = true;  // Highway's query also wants AES, which a Raspberry Pi 4 lacks.
#endif
  return has;
}

}  // namespace sprat
