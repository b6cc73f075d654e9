#include <gtest/gtest.h>

#include "backend/cpu/cpu.h"
#include "base/random.h"

namespace sprat::bench {
namespace {

// Small whole numbers multiply exactly, so every element must be equal.
TEST(CpuMultiplier, IsExactAtRaggedSidesOnEveryInstructionSet) {
  for (const std::size_t side : {1, 5, 6, 7, 17, 65, 97, 203}) {
    Random random(side);
    std::vector<float> a(side * side);
    std::vector<float> b(a.size());
    for (float& value : a) value = static_cast<float>(random.below(9)) - 4;
    for (float& value : b) value = static_cast<float>(random.below(9)) - 4;
    std::vector<float> expected(a.size());
    for (std::size_t at = 0; at < a.size(); ++at) {
      for (std::size_t i = 0; i < side; ++i)
        expected[at] += a[at - at % side + i] * b[i * side + at % side];
    }
    for (const cpu::InstructionSet& set : cpu::instruction_sets()) {
      for (const std::size_t threads : {1, 3}) {
        ThreadPool pool(threads);
        const auto backend = cpu::make_backend(pool, set, cpu::Engine::automatic);
        const auto multiplier = std::move(backend->multipliers(side).at(0));
        std::vector<float> c(a.size(), 0.5);
        multiplier->load(b, a);
        multiplier->multiply(1);
        multiplier->load(a, b);
        multiplier->multiply(2);
        multiplier->fetch(c);
        EXPECT_TRUE(c == expected) << set.name << ", side " << side << ", threads " << threads;
      }
    }
  }
}

}  // namespace
}  // namespace sprat::bench
