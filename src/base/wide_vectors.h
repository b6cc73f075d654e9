// Plain loops, compiled for each width of vector. Products are never fused, so all give the same
// bits. The CPU back end, whose kernels are written for vectors, has Highway instead.
#pragma once

namespace sprat {

#if defined(__x86_64__) && defined(__GNUC__)
[[gnu::target("avx512f,avx512dq,avx512vl"), gnu::flatten]] void with_avx512(const auto& work) {
  work();
}
[[gnu::target("avx2"), gnu::flatten]] void with_avx2(const auto& work) { work(); }

/// Calls `work`, with all that it calls inlined and compiled for the widest that this CPU has.
void with_wide_vectors(const auto& work) {
  if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
    return with_avx512(work);
  if (__builtin_cpu_supports("avx2")) return with_avx2(work);
  work();
}
#else
void with_wide_vectors(const auto& work) { work(); }
#endif

}  // namespace sprat
