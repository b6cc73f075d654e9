// Highway includes this file again for each instruction set.
#include "table/csv/kernels.h"

// Headers that are not compiled for each target come first, outside any target's attributes.
#include <algorithm>
#include <array>

#include "base/instruction_sets.h"
#include "table/csv/quick_number.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "table/csv/kernels.cpp"
#include <hwy/foreach_target.h>

#include "table/csv/plain_numbers-inl.h"
#include "table/csv/separators-inl.h"

#if HWY_ONCE
namespace sprat::table {

const std::vector<CsvKernels>& csv_kernels() {
  static const std::vector<CsvKernels> all = [] {
    std::vector<CsvKernels> found;
    const auto offer = [&](bool supported, CsvKernels kernels) {
      if (supported && kernels.find_separators != nullptr) found.push_back(kernels);
    };
    const InstructionSets cpu = supported_instruction_sets();
#define SPRAT_ENTRIES(CHOOSE) {CHOOSE(find_separators), CHOOSE(read_plain_numbers)}
    offer(cpu.avx512, SPRAT_ENTRIES(HWY_CHOOSE_AVX3));
    offer(cpu.avx2, SPRAT_ENTRIES(HWY_CHOOSE_AVX2));
    offer(cpu.sse4, SPRAT_ENTRIES(HWY_CHOOSE_SSE4));
    offer(cpu.neon, SPRAT_ENTRIES(HWY_CHOOSE_NEON));
    offer(true, SPRAT_ENTRIES(HWY_CHOOSE_FALLBACK));
#undef SPRAT_ENTRIES
    return found;
  }();
  return all;
}

}  // namespace sprat::table
#endif
