// Applies a fitted encoding to a table.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "base/thread_pool.h"
#include "features/encoding.h"
#include "features/target.h"
#include "table/reader.h"

namespace sprat::features {

/// For each of an encoding's columns, where it is in some table. Only used ones need a place.
using ColumnPlaces = std::vector<std::optional<std::size_t>>;

// To read another file as the training file was read:

table::LayoutHints layout_hints(const Encoding& encoding, const Target& target);

/// By name where both files have a header, otherwise by position. A used column that is absent is
/// an error, and so is an absent target if `needs_target`.
ColumnPlaces match_columns(const Encoding& encoding, const Target& target, bool needs_target,
                           const table::Reader& reader, std::vector<Warning>& warnings);

/// For a table that has a header where training had none, or the reverse.
Warning matched_by_position(const std::string& table, bool has_header, bool in_memory);

/// Reads each needed column as training did, and skips the others.
std::vector<table::ColumnRequest> column_requests(const Encoding& encoding, const Target& target,
                                                  bool needs_target, const ColumnPlaces& places,
                                                  const table::Layout& layout);

/// An encoding applied to one table. Both must outlive it.
class Encoder {
 public:
  Encoder(const Encoding& encoding, const table::Table& table, ColumnPlaces places);
  /// For the table that the encoding was fitted on.
  Encoder(const Encoding& encoding, const table::Table& table);

  std::size_t inputs() const { return encoding_.width(); }

  /// Writes the inputs of each of `rows`, `stride` floats apart. If the table is on disk, they
  /// rise.
  void encode(std::span<const std::uint32_t> rows, float* out, std::size_t stride,
              ThreadPool& pool) const;

  /// The texts' slots alone.
  void encode_texts(std::span<const std::uint32_t> rows, float* out, std::size_t stride) const;

  /// What a regression's prediction depends on besides the networks.
  struct Adjustment {
    double shift = 0;  ///< Of the outputs, by the trends.
    double exposure = 1;
  };
  /// The part of one column for each of `rows`, which is added to `out` or multiplies it.
  void adjust(std::size_t column, std::span<const std::uint32_t> rows,
              std::span<Adjustment> out) const;
  /// Of all columns.
  std::vector<Adjustment> adjustments(std::span<const std::uint32_t> rows) const;

  /// Unseen categories, changed formats, missing values in columns that had none, and drift.
  std::vector<Warning> surprises() const;

  /// For a used category: the level of each of the table's codes.
  const std::vector<Level>& levels(std::size_t column) const { return levels_[column]; }

 private:
  bool is_narrowed(std::size_t column) const;
  /// `is_run` says that the rows are consecutive.
  template <typename Kind>
  void encode_input(const Input& input, const Kind& form, std::span<const std::uint32_t> rows,
                    bool is_run, float* out, std::size_t stride) const;

  const Encoding& encoding_;
  const table::Table& table_;
  ColumnPlaces places_;
  std::vector<std::vector<Level>> levels_;
  std::vector<NGramIndex> texts_;
};

/// As a column that is not wide holds it.
inline double narrowed(double number) {
  return std::abs(number) <= std::numeric_limits<float>::max() ? static_cast<float>(number)
                                                               : number;
}

inline bool is_exposure(double number) { return number >= 0 && number <= 1e100; }

/// Fails unless the cell is a number from 0 up.
double exposure_at(const table::Table& table, const table::Column& column, table::Cells& cells,
                   std::size_t row);

}  // namespace sprat::features
