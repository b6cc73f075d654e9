// The rows that a survey looks at.
#pragma once

#include <cstdint>
#include <vector>

#include "base/thread_pool.h"
#include "features/encoding.h"
#include "features/target.h"
#include "model/dataset.h"
#include "train/prepare/row_keys.h"

namespace sprat::training {

/// What there is to survey. All of it must outlive what is made from it.
struct Subject {
  const table::Table& table;
  const features::FittedTarget& fitted;
  const RowKeys& keys;  ///< Of the rows that have a target.
  ThreadPool& pool;
};

/// About `most` of the rows that have a target. They are chosen by a hash, so that no period of the
/// table shows through.
struct Sample {
  Sample(const Subject& subject, std::size_t most);

  std::vector<std::uint32_t> rows;  ///< Of the table, rising.
  std::vector<RowIndex> places;     ///< Of each among the rows that have a target.
  std::vector<float> targets;       ///< A quantity as it is, or a label's index.
};

/// The inputs, and the texts' slots, of some rows of the table that `encoding` was fitted on.
Dataset encode_rows(const features::Encoding& encoding, const Subject& subject,
                    std::span<const std::uint32_t> rows);

/// Each value's rank from 0 to 1. Equal values share theirs.
std::vector<float> ranks_of(std::span<const float> values);

}  // namespace sprat::training
