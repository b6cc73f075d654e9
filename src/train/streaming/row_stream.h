// Training rows that do not fit in memory, encoded and shuffled on disk.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "backend/job.h"
#include "base/arithmetic.h"
#include "base/function_ref.h"
#include "model/dataset.h"
#include "system/scratch_file.h"

namespace sprat::training {

/// A job sees them through a *window*: a dataset of a whole number of batches, which each member
/// passes over once before it is refilled. What window N holds depends only on the rows, the seed,
/// the job's shape and `memory`. Threads may share a stream.
class RowStream {
 public:
  /// `rows` are those of `file` to train on, and `memory` is the budget that they were laid out
  /// for.
  RowStream(std::unique_ptr<system::ScratchFile> file, Range rows, RowShape shape,
            std::size_t memory, std::uint64_t seed);

  std::size_t rows() const { return rows_.size(); }
  RowShape shape() const { return shape_; }
  std::size_t memory() const { return memory_; }

  /// The most that a window may have, if each takes `bytes_beside` too. At least 1.
  std::size_t window_rows(std::size_t bytes_beside) const;
  std::size_t steps_per_window(const Job& job) const;
  /// With shuffling an epoch is a whole number of windows, and a few rows come twice to fill the
  /// last. Without, the batches are exactly those of a table in memory.
  std::size_t steps_per_epoch(const Job& job) const;

  /// `window` has `steps_per_window` batches.
  void fill(const Job& job, std::uint64_t index, Dataset& window) const;

  /// From place `first` of an epoch's order, which depends on the window's size too.
  void fill_shuffled(std::uint64_t epoch, std::size_t first, Dataset& window) const;
  /// In the file's order, to the window's rows from `slot` on.
  void read(Range rows, Dataset& window, std::size_t slot) const;

 private:
  void fill_in_order(std::size_t batch, std::size_t first, Dataset& window) const;

  std::unique_ptr<system::ScratchFile> file_;
  Range rows_;
  RowShape shape_;
  std::size_t memory_;
  std::uint64_t seed_;
};

/// The same rows in a second file, always shuffled alike. `poll` throws to stop the work.
std::shared_ptr<const RowStream> shuffled_copy(const RowStream& source, FunctionRef<void()> poll);

}  // namespace sprat::training
