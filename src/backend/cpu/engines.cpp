// Compiles the engines once for each instruction set: Highway includes this file again and again.
// An -inl.h header that several others include has Highway's per-target guard. The rest have none.

// Headers that are not compiled for each target come first, outside any target's attributes.
#include "backend/cpu/bfloat16.h"
#include "backend/cpu/engine.h"
#include "backend/cpu/pieces.h"
#include "backend/sampling.h"
#include "base/instruction_sets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/engines.cpp"
#include <hwy/foreach_target.h>

#include "backend/cpu/narrow-inl.h"
#include "backend/cpu/path-inl.h"
#include "backend/cpu/square-inl.h"
#include "backend/cpu/tiled-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sprat::cpu::HWY_NAMESPACE {

/// Compares the engines by their vector operations in a step, with factors fitted to timings.
bool narrow_is_faster(const Job& job) {
  if (!job.network.embeddings().empty()) return false;
  const std::vector<std::size_t>& widths = job.network.chain().widths;
  const auto rows = static_cast<double>(job.batch_size);
  double tiled_row = 20;
  double narrow_row = static_cast<double>(widths[0]) * 3 / lanes;
  for (std::size_t layer = 1; layer < widths.size(); ++layer) {
    const auto inputs = static_cast<double>(widths[layer - 1]);
    const auto vectors = static_cast<double>(divide_up(widths[layer], lanes));
    tiled_row += (3 * inputs + 20) * std::max(vectors, 1.4);
    narrow_row += (4 * inputs + 20) * static_cast<double>(widths[layer]) / lanes;
  }
  const double parameters = job.network.parameter_count();
  const bool fits_cache = parameters * lanes * sizeof(float) <= 64 * 1024;
  const double narrow =
      narrow_row * static_cast<double>(round_up(job.batch_size, chunk_rows)) + 4 * parameters;
  return fits_cache && narrow < tiled_row * rows + 300 * static_cast<double>(widths.size());
}

std::unique_ptr<Learner> make_learner(const Job& job, const Member& member, const Dataset& data,
                                      Engine engine) {
  if (engine == Engine::narrow || (engine == Engine::automatic && narrow_is_faster(job))) {
    return std::unique_ptr<Learner>(new NarrowLearner(job, member, data));
  }
  return std::unique_ptr<Learner>(new TiledLearner(job, member, data));
}

std::unique_ptr<Evaluator> make_evaluator(const Network& network, const Parameters& parameters) {
  return std::unique_ptr<Evaluator>(new TiledEvaluator(network, parameters));
}

std::unique_ptr<PathIntegrator> make_integrator(const Network& network,
                                                const Parameters& parameters) {
  return std::unique_ptr<PathIntegrator>(new TiledPath(network, parameters));
}

std::unique_ptr<SquareProduct> make_square(std::size_t side) {
  return std::unique_ptr<SquareProduct>(new TiledSquare(side));
}

/// In general/kernels.cpp.
const general::Kernels& general_kernels();

double saturate(std::size_t rounds) {
  constexpr std::size_t chains = tile_rows * tile_vectors;
  volatile float opaque = 1e-4F;
  const Vector factor = splat(opaque);
  Vector sums[chains];
  SPRAT_UNROLL
  for (Vector& sum : sums) sum = splat(opaque);
  for (std::size_t round = 0; round < rounds; ++round) {
    SPRAT_UNROLL
    for (Vector& sum : sums) sum = hn::MulAdd(factor, factor, sum);
  }
  SPRAT_UNROLL
  for (const Vector& sum : sums) opaque = hn::GetLane(sum);
  return 2.0 * chains * lanes * static_cast<double>(rounds);
}

}  // namespace sprat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sprat::cpu {

std::vector<InstructionSet> instruction_sets() {
  std::vector<InstructionSet> sets;
  const auto offer = [&sets](bool supported, const InstructionSet& set) {
    if (supported && set.make_learner != nullptr) sets.push_back(set);
  };
#define SPRAT_ENTRIES(CHOOSE)                                                                 \
  CHOOSE(make_learner), CHOOSE(make_evaluator), CHOOSE(make_integrator), CHOOSE(make_square), \
      CHOOSE(saturate), CHOOSE(general_kernels)
  const InstructionSets has = supported_instruction_sets();
  offer(has.avx512, {"AVX-512", SPRAT_ENTRIES(HWY_CHOOSE_AVX3), has_bfloat16()});
  offer(has.avx2, {"AVX2", SPRAT_ENTRIES(HWY_CHOOSE_AVX2)});
  offer(has.sse4, {"SSE4", SPRAT_ENTRIES(HWY_CHOOSE_SSE4)});
  offer(has.neon, {"NEON", SPRAT_ENTRIES(HWY_CHOOSE_NEON)});
  offer(true, {"portable", SPRAT_ENTRIES(HWY_CHOOSE_FALLBACK)});
#undef SPRAT_ENTRIES
  return sets;
}

}  // namespace sprat::cpu
#endif
