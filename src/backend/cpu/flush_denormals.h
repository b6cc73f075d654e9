#pragma once

#include <cstdint>

#if defined(__SSE__) || defined(_M_X64)
#include <xmmintrin.h>
#endif

namespace sprat::cpu {

/// Sets whether this thread treats denormal numbers as 0, and restores the caller's mode
/// afterwards.
template <bool flush>
class DenormalMode {
 public:
  DenormalMode() : saved_(mode()) {
    if (wanted() != saved_) set_mode(wanted());
  }
  DenormalMode(const DenormalMode&) = delete;
  DenormalMode& operator=(const DenormalMode&) = delete;
  ~DenormalMode() {
    if (wanted() != saved_) set_mode(saved_);
  }

 private:
  std::uint64_t wanted() const { return flush ? saved_ | flush_bits : saved_ & ~flush_bits; }

#if defined(__SSE__) || defined(_M_X64)
  static constexpr std::uint64_t flush_bits = 0x8040;  // MXCSR: flush to zero, denormals are zero.
  static std::uint64_t mode() { return _mm_getcsr(); }
  static void set_mode(std::uint64_t bits) { _mm_setcsr(static_cast<unsigned>(bits)); }
#elif defined(__aarch64__)
  static constexpr std::uint64_t flush_bits = 1 << 24;  // FPCR.FZ
  static std::uint64_t mode() {
    std::uint64_t bits = 0;
    asm volatile("mrs %0, fpcr" : "=r"(bits));
    return bits;
  }
  static void set_mode(std::uint64_t bits) { asm volatile("msr fpcr, %0" : : "r"(bits)); }
#else
  static constexpr std::uint64_t flush_bits = 0;
  static std::uint64_t mode() { return 0; }
  static void set_mode(std::uint64_t /*bits*/) {}
#endif

  std::uint64_t saved_;
};

/// A dead unit's moments decay into denormals, and on many processors each then costs a hundred
/// cycles.
using FlushDenormals = DenormalMode<true>;
/// For functions whose tails count: the logarithm of a sigmoid of -88 is finite.
using KeepDenormals = DenormalMode<false>;

}  // namespace sprat::cpu
