#include "backend/cpu/amx.h"

#if defined(__x86_64__) && defined(__GNUC__)
#include <cpuid.h>

#include "system/machine.h"

namespace sprat::cpu::amx {
namespace {

/// Holds the tiles, each at its full size. These are not GCC's intrinsics, which do not tell it
/// what memory they touch.
class Registers {
 public:
  Registers() {
    alignas(64) static constexpr struct {
      std::uint8_t palette = 1;
      std::uint8_t reserved[15] = {};
      std::uint16_t row_bytes[16] = {64, 64, 64, 64, 64, 64, 64, 64};
      std::uint8_t rows[16] = {16, 16, 16, 16, 16, 16, 16, 16};
    } configuration;
    static_assert(sizeof configuration == 64);
    asm volatile("ldtilecfg %0" : : "m"(configuration));
  }
  ~Registers() { asm volatile("tilerelease"); }
  Registers(const Registers&) = delete;
  Registers& operator=(const Registers&) = delete;

  template <int tile>
  void zero() {
    asm volatile("tilezero %%tmm%c0" : : "i"(tile));
  }
  template <int tile>
  void load(const void* from, std::size_t stride) {
    asm volatile("tileloadd (%1,%2,1), %%tmm%c0" : : "i"(tile), "r"(from), "r"(stride) : "memory");
  }
  template <int tile>
  void store(void* to, std::size_t stride) {
    asm volatile("tilestored %%tmm%c0, (%1,%2,1)" : : "i"(tile), "r"(to), "r"(stride) : "memory");
  }
  template <int sums, int left, int right>
  void add_product() {
    asm volatile("tdpbf16ps %%tmm%c2, %%tmm%c1, %%tmm%c0" : : "i"(sums), "i"(left), "i"(right));
  }
};

bool is_usable() {
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  constexpr unsigned bf16_and_tiles = 1U << 22 | 1U << 24;
  return __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) != 0 &&
         (edx & bf16_and_tiles) == bf16_and_tiles && system::allow_amx();
}

}  // namespace

Kernel kernel() {
  static const bool usable = is_usable();
  return usable ? multiply<Registers> : nullptr;
}

}  // namespace sprat::cpu::amx
#else
sprat::cpu::amx::Kernel sprat::cpu::amx::kernel() { return nullptr; }
#endif
