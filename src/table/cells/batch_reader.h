// What a format implements. Type inference, the memory budget and the warnings are common to all.
#pragma once

#include <span>
#include <vector>

#include "table/cells/column_warnings.h"
#include "table/cells/column_writer.h"
#include "table/reader.h"

namespace sprat::table {

/// The arguments of `Data::open`.
struct ReadContext {
  ReadOptions options;
  ThreadPool& pool;
  const LayoutHints* hints;  ///< It lasts only while the table is being opened.
  Budget budget;
  std::size_t chunk_size;
  bool weighted = false;  ///< The caller has given a weight for each row.
};

/// A format's constructor sets `name_` and `layout_`. `read` has it scan the cells, decides the
/// kind of each column, and has it yield the batches of those that the scan did not finish.
class BatchReader : public Reader {
 public:
  Table read(std::span<const ColumnRequest> requests) final;
  Column read_as_category(std::size_t column) final;

 protected:
  using States = std::vector<ColumnState*>;

  explicit BatchReader(const ReadContext& context) : context_(context), missing_(context.options) {
    rules_ = {context.options.rules};
  }

  virtual std::size_t rows() = 0;
  /// No column's levels take more.
  virtual double most_text_bytes() = 0;
  /// Fills each wanted column's `stats`, and stores its cells in their likeliest type.
  virtual void scan(std::span<ColumnState> columns, Table& table) = 0;
  /// Gives each writer its column's batches, and finishes it. They are in the order of the columns.
  virtual void yield_batches(std::span<ColumnWriter> writers) = 0;

  // The format's own warnings: of one finished column, and then of the table.
  virtual void review_column(const ColumnState& /*state*/, ColumnWarnings& /*warnings*/) {}
  virtual void review_table(Table& /*table*/) {}

  /// Replaces the columns' cells with space for codes, or else for doubles or floats. It is on disk
  /// if the budget cannot hold it beside the other columns.
  void allocate(const States& columns, bool doubles);
  /// Allocates too.
  std::vector<ColumnWriter> make_writers(const States& columns);

  ReadContext context_;
  MissingValues missing_;

 private:
  void apply_declared_kinds(std::span<ColumnState> columns) const;
  void convert(const States& columns);
  void revise_all(std::span<ColumnState> columns);

  std::vector<bool> keeps_spelling_;  ///< Of each column, as it was read last.
  double held_ = 0;  ///< Bytes in memory, of the table that is being read or was read last.
};

}  // namespace sprat::table
