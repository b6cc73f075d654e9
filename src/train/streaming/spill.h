// Writing a table's training rows to disk.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "runtime/context.h"
#include "train/prepare/repeats.h"
#include "train/prepare/training_rows.h"
#include "train/streaming/row_stream.h"

namespace sprat::training {

struct SpillPlan {
  std::size_t sample = 0;    ///< Rows to keep in memory too.
  std::size_t reserved = 0;  ///< The first so many of those are left out of the stream.
  bool shuffle = true;
  std::uint64_t seed = 0;
  bool with_digest = false;
  /// If set, a row is reserved with all its copies, and so their number is only near `reserved`.
  const Repeats* repeats = nullptr;
};

struct Spilled {
  Dataset sample;  ///< Drawn uniformly, in random order.
  std::shared_ptr<const RowStream> stream;
  std::size_t reserved = 0;
  std::uint64_t digest = 0;  ///< Of the rows in the table's order. Checkpoints store it.
};

/// Takes time in proportion to the rows.
Spilled spill(const TrainingRows& rows, const SpillPlan& plan, Context& context);

}  // namespace sprat::training
