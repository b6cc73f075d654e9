// Where a search's batches are run.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "base/function_ref.h"
#include "tune/trials/batch.h"

namespace sprat::tuning {

struct Capacity {
  std::size_t workers = 1;  ///< Cores or devices, each of which can run a batch.
  bool gpu = false;         ///< Then batches should be few and wide.
  std::string device;       ///< For the report.
};

class Runner {
 public:
  virtual ~Runner() = default;

  /// Called once, first. `shared` and `context` outlive the other calls. `typical` is a batch like
  /// those to come, to choose a device by.
  virtual Capacity begin(const SearchData& shared, const TrialBatch& typical,
                         std::optional<double> deadline, Context& context) = 0;

  /// Starts the batches in order, and passes each one's index and result to `finished` as it comes.
  /// Returns by `deadline`, which is on the context's clock: a batch that is under way is
  /// shortened, and one that has not begun is left out.
  ///
  /// Calls `waiting` several times a second, or on a GPU between batches. If it throws, the batches
  /// are abandoned, though those under way may be handed in first. Both functions are called on the
  /// caller's thread.
  virtual void run(std::span<const TrialBatch> batches, std::optional<double> deadline,
                   FunctionRef<void(std::size_t, BatchResult)> finished,
                   FunctionRef<void()> waiting) = 0;
};

/// On this machine's cores or GPU.
std::unique_ptr<Runner> local_runner();

}  // namespace sprat::tuning
