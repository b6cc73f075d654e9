// The CPU back end's front header. Besides evaluator.h, the rest of this folder is private.
#pragma once

#include <string_view>

#include "backend/backend.h"
#include "backend/cpu/evaluator.h"
#include "base/thread_pool.h"

namespace sprat::cpu {

class Learner;
class SquareProduct;
namespace general {
struct Kernels;
}

enum class Engine {
  automatic,
  narrow,  ///< The batch lies across the lanes. Not for embeddings.
  tiled,   ///< A layer's units lie across the lanes.
};

struct InstructionSet {
  std::string_view name;
  std::unique_ptr<Learner> (*make_learner)(const Job&, const Member&, const Dataset&, Engine);
  std::unique_ptr<Evaluator> (*make_evaluator)(const Network&, const Parameters&);
  std::unique_ptr<PathIntegrator> (*make_integrator)(const Network&, const Parameters&);
  std::unique_ptr<SquareProduct> (*make_square)(std::size_t side);
  /// Does nothing but independent multiply-adds, and returns how many operations that was.
  double (*saturate)(std::size_t rounds);
  const general::Kernels& (*general_kernels)();
  bool has_bfloat16 = false;
};

/// Those that this processor runs, best first.
std::vector<InstructionSet> instruction_sets();

/// `pool` must outlive it. Only tests and benchmarks have a reason to give the rest.
std::unique_ptr<Backend> make_backend(ThreadPool& pool,
                                      const InstructionSet& set = instruction_sets().front(),
                                      Engine engine = Engine::automatic);

using Evaluators = std::vector<std::shared_ptr<const Evaluator>>;
/// For members that are packed already. `pool` and `network` must outlive it.
std::unique_ptr<Predictor> make_predictor(ThreadPool& pool, const Network& network,
                                          Evaluators members);

}  // namespace sprat::cpu
