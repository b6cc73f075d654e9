#include "backend/cpu/bfloat16.h"

#include <bit>
#include <cstring>

#include "backend/problem.h"
#include "base/arithmetic.h"
#include "support/backends.h"
#include "support/compare.h"

namespace sprat::test {
namespace {

using cpu::Combine;

float widened(std::uint32_t half) { return std::bit_cast<float>(half << 16); }

/// To the nearest, and to the even one of two.
float rounded(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  return widened((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

/// AMX's instructions, as Intel's manual defines them.
class StandInTiles {
 public:
  template <int tile>
  void zero() {
    tiles_[tile] = {};
  }
  template <int tile>
  void load(const void* from, std::size_t stride) {
    for (std::size_t row = 0; row < 16; ++row)
      std::memcpy(&tiles_[tile][row], static_cast<const char*>(from) + row * stride, 64);
  }
  template <int tile>
  void store(void* to, std::size_t stride) {
    for (std::size_t row = 0; row < 16; ++row)
      std::memcpy(static_cast<char*>(to) + row * stride, &tiles_[tile][row], 64);
  }
  template <int sums, int left, int right>
  void add_product() {
    for (std::size_t at = 0; at < 256; ++at) {
      auto sum = std::bit_cast<float>(tiles_[sums][at / 16][at % 16]);
      for (std::size_t k = 0; k < 16; ++k) {
        const std::uint32_t a = tiles_[left][at / 16][k];
        const std::uint32_t b = tiles_[right][k][at % 16];
        sum += widened(a) * widened(b) + widened(a >> 16) * widened(b >> 16);
      }
      tiles_[sums][at / 16][at % 16] = std::bit_cast<std::uint32_t>(sum);
    }
  }

 private:
  std::array<std::array<std::array<std::uint32_t, 16>, 16>, 8> tiles_{};
};

class Bfloat16 : public testing::Test {
 protected:
  void SetUp() override {
    if (!cpu::has_bfloat16()) GTEST_SKIP() << "This processor has no AVX512-BF16.";
  }

  /// One object serves all sizes, so what an earlier product left in its buffers must not matter.
  void check_products(cpu::amx::Kernel tiles) {
    const auto product = cpu::make_bfloat16_product(40, 200, tiles);
    const std::size_t sizes[][3] = {{40, 200, 70}, {1, 1, 1},     {7, 63, 300},
                                    {33, 65, 129}, {6, 128, 200}, {13, 97, 64}};
    for (const auto& [rows, depth, columns] : sizes) {
      for (const Combine combine : {Combine::store, Combine::add, Combine::multiply})
        check(*product, rows, depth, columns, combine, false);
      check(*product, rows, depth, columns, Combine::store, true);
    }
  }

 private:
  std::vector<float> draw(std::size_t count) {
    std::vector<float> values(count);
    for (float& value : values) value = static_cast<float>(random_.normal());
    return values;
  }

  void check(cpu::Bfloat16Product& product, std::size_t rows, std::size_t depth,
             std::size_t columns, Combine combine, bool sparse) {
    std::vector<float> a = draw(rows * depth);
    // The first row stays full, and the last is all zeros.
    for (std::size_t at = depth; sparse && at < a.size(); ++at)
      a[at] = at + depth < a.size() ? std::max(a[at], 0.0F) : 0;
    const std::vector<float> b = draw(depth * columns);
    const std::size_t stride = sparse ? round_up(columns, 64) : columns + 3;
    std::vector<float> c = draw(rows * stride);
    const std::vector<float> before = c;
    product.load_left({a.data(), depth}, rows, depth, sparse);
    product.multiply({b.data(), columns}, columns, {c.data(), stride}, combine);

    std::vector<float> expected = sparse ? c : before;
    for (std::size_t at = 0; at < rows * columns; ++at) {
      double sum = 0;
      for (std::size_t k = 0; k < depth; ++k)
        sum += rounded(a[at / columns * depth + k]) * rounded(b[k * columns + at % columns]);
      float& place = expected[at / columns * stride + at % columns];
      place = static_cast<float>(combine == Combine::store ? sum
                                 : combine == Combine::add ? place + sum
                                                           : place * sum);
    }
    EXPECT_TRUE(all_close(c, expected, 3e-5)) << rows << " x " << depth << " x " << columns;
  }

  Random random_{1};
};

TEST_F(Bfloat16, Avx512MultipliesTheRoundedFactors) { check_products(nullptr); }

TEST_F(Bfloat16, SoDoesAmxOnAStandIn) { check_products(cpu::amx::multiply<StandInTiles>); }

TEST_F(Bfloat16, SoDoesAmx) {
  if (cpu::amx::kernel() == nullptr) GTEST_SKIP() << "This processor has no AMX.";
  check_products(cpu::amx::kernel());
}

double distance(const std::vector<float>& a, const std::vector<float>& b) {
  double sum = 0;
  for (std::size_t at = 0; at < a.size(); ++at) sum += std::pow(a[at] - b[at], 2);
  return std::sqrt(sum);
}

TEST_F(Bfloat16, StepsGoWhereThoseOfFloat32Go) {
  ThreadPool pool(1);
  const auto backend = cpu::make_backend(pool);
  for (const Activation activation : {Activation::relu, Activation::silu}) {
    for (const bool embeddings : {false, true}) {
      Problem problem({.widths = {embeddings ? 4U : 70U, 300, 131, 200, 1},
                       .activation = activation,
                       .optimizer = Optimizer::sgd,
                       .embeddings = embeddings,
                       .dropout = 0.1,
                       .rows = 700,
                       .batch_size = 550});
      for (LayerRates& rates : problem.job.members[0].rates) rates = {{0.5, 0}, {0.5, 0}};
      const Outcome start = train(*backend, problem, 0);
      const Outcome exact = train(*backend, problem, 3);
      problem.job.precision = Precision::bf16;
      const Outcome actual = train(*backend, problem, 3);
      const double error = distance(actual.parameters, exact.parameters) /
                           distance(exact.parameters, start.parameters);
      EXPECT_GT(error, 1e-5);
      EXPECT_LT(error, activation == Activation::relu ? 0.05 : 0.005);
      EXPECT_TRUE(all_close(actual.losses, exact.losses, 1e-3));
    }
  }
}

TEST(Precision, ChangesNothingForSmallLayersOrWithoutTheInstructions) {
  ThreadPool pool(1);
  for (const cpu::InstructionSet& set : cpu::instruction_sets()) {
    const auto backend = cpu::make_backend(pool, set);
    const std::size_t width = set.has_bfloat16 ? 64 : 128;
    Problem problem({.widths = {width, width, 1}, .batch_size = 32});
    const Outcome exact = train(*backend, problem, 2);
    problem.job.precision = Precision::bf16;
    EXPECT_EQ(train(*backend, problem, 2), exact) << set.name;
    EXPECT_FALSE(backend->trainer(problem.job, problem.data)->setup().contains("precision"));
  }
}

}  // namespace
}  // namespace sprat::test
