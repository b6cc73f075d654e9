#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/thread_pool.h"
#include "features/encoding.h"

namespace sprat::features {

/// For each of an encoding's columns, where it is in some table. Only used ones need a place.
using ColumnPlaces = std::vector<std::optional<std::size_t>>;

/// An encoding applied to one table. Both must outlive it.
class Encoder {
 public:
  Encoder(const Encoding& encoding, const table::Table& table, ColumnPlaces places);
  /// For the table that the encoding was fitted on.
  Encoder(const Encoding& encoding, const table::Table& table);

  /// Writes the inputs of each of `rows`, `stride` floats apart. If the table is on disk, they
  /// rise.
  void encode(std::span<const std::uint32_t> rows, float* out, std::size_t stride,
              ThreadPool& pool) const;

  /// Unseen categories, changed formats, and missing values in columns that had none.
  std::vector<Warning> surprises() const;

  static constexpr std::size_t unseen = static_cast<std::size_t>(-1);
  /// For a used category: from the table's codes to the encoding's levels, or `unseen`.
  const std::vector<std::size_t>& levels(std::size_t column) const { return levels_[column]; }

 private:
  void encode_input(const Input& input, std::span<const std::uint32_t> rows, float* out,
                    std::size_t stride) const;

  const Encoding& encoding_;
  const table::Table& table_;
  ColumnPlaces places_;
  std::vector<std::vector<std::size_t>> levels_;
};

}  // namespace sprat::features
