// Which rows train and which are scored: at random, by group or by time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "backend/job.h"
#include "base/random.h"
#include "train/prepare/row_keys.h"

namespace sprat::training {

/// Both lists rise.
struct Split {
  std::vector<RowIndex> train;
  std::vector<RowIndex> scored;
};

/// The rows to be split. All of it must outlive what is made from it.
struct Population {
  const std::string& name;  ///< Of the table, for messages.
  const Dataset& data;
  Task task;
  const RowKeys& keys;
};

/// The rows of `data` that are not among `some`.
std::vector<RowIndex> rows_other_than(std::span<const RowIndex> some, const Dataset& data);

/// Each row's fold. Each fold has its share of every class, or of every range of a regression's
/// target. A copy goes with its original, and there must be an original for each fold.
std::vector<std::uint16_t> deal_folds(const Dataset& data, Task task, const RowKeys& keys,
                                      std::size_t folds, Random& random);

/// The folds of --cv. No group or repeated row is on both sides of one, and each of its scored
/// rows is later than all that it trains on.
class Folds {
 public:
  /// Fails if there are too few rows, groups or times.
  Folds(const Population& rows, std::size_t count, std::uint64_t seed);

  std::size_t size() const { return count_; }
  Split operator[](std::size_t fold) const;

 private:
  const RowKeys& keys_;
  std::size_t count_;
  std::vector<std::uint16_t> fold_of_;  ///< Empty if time alone decides.
  std::vector<double> starts_;          ///< The first time that each fold scores, then infinity.
};

/// Ways to hold out about one row in `parts` of `among`, which rise; there are 1 to `parts` of
/// them. With times, each holds out the latest rows. Without, they hold out each row once.
std::vector<Split> split_rows(const Population& rows, std::span<const RowIndex> among,
                              std::size_t parts, std::uint64_t seed);

/// A bag's members with their seeds and rows, where there are keys to respect.
///
/// With times, the first half of them hold out the latest rows. The others hold out nothing, so
/// that the bag learns from those rows too, and stop where the first half do.
std::vector<Member> keyed_members(const Population& rows, std::size_t members, std::size_t folds,
                                  std::uint64_t seed);

}  // namespace sprat::training
