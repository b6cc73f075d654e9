#include "table/frames/frame_reader.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "table/cells/column_warnings.h"
#include "table/csv/columns.h"
#include "table/frames/numbers.h"
#include "table/frames/words.h"
#include "table/profile.h"
#include "table/reader.h"
#include "table/source/limits.h"

namespace sprat::table {
namespace {

void refuse_file_options(const ReadOptions& options, const std::string& name) {
  for (const auto& [given, flag] : {std::pair{options.header.has_value(), "--header"},
                                    {options.delimiter.has_value(), "--delimiter"},
                                    {options.encoding.has_value(), "--encoding"},
                                    {options.skip_lines.has_value(), "--skip-lines"},
                                    {options.comment.has_value(), "--comment"}}) {
    if (given) fail_usage(fmt::format("{} is for files, and {} is in memory.", flag, name));
  }
}

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    const std::size_t length = utf8_sequence_length(text);
    if (length == 0) return false;
    text.remove_prefix(length);
  }
  return true;
}

void check_shape(const Frame& frame) {
  if (frame.columns.empty()) fail(fmt::format("{}: there are no columns.", frame.name));
  if (frame.columns.size() > max_columns || frame.rows > max_rows) {
    fail(fmt::format("{}: it has {} of {}, and the limits are {} and {}.", frame.name,
                     count_of(frame.rows, "row"), count_of(frame.columns.size(), "column"),
                     grouped(max_rows), grouped(max_columns)));
  }
  for (const FrameColumn& column : frame.columns) {
    if (!is_utf8(column.name))
      fail(fmt::format("{}: the name {} is not UTF-8.", frame.name, quote(column.name)));
    std::size_t rows = frame.rows;
    if (const auto* words = std::get_if<Words>(&column.cells)) rows = words->codes.size();
    if (const auto* numbers = std::get_if<Numbers>(&column.cells)) {
      rows = 0;
      for (const NumberRun& run : numbers->runs) rows += run.rows;
    }
    if (rows == frame.rows) continue;
    fail(fmt::format("{}: column {} has {}, but the table has {}.", frame.name, quote(column.name),
                     count_of(rows, "row"), grouped(frame.rows)));
  }
}

ColumnKind kind_of(const Numbers& numbers) {
  return numbers.meaning == Numbers::Meaning::date ||
                 numbers.meaning == Numbers::Meaning::time_of_day
             ? ColumnKind::date
             : ColumnKind::number;
}

/// Numbers that are wanted as they are, are copied. All else goes the way of a file's cells.
class Filling {
 public:
  Filling(const Frame& frame, std::span<const ColumnRequest> requests, const ReadOptions& options,
          ThreadPool& pool, Table& table)
      : frame_(frame),
        requests_(requests.begin(), requests.end()),
        options_(options),
        missing_(options),
        pool_(pool),
        table_(table),
        copied_(requests.size()),
        tallies_(requests.size()),
        strays_(requests.size()) {}

  void run(char delimiter) {
    refuse_unreadable();
    take_numbers();
    std::vector<std::size_t> worded;
    for (std::size_t at = 0; at < requests_.size(); ++at) {
      if (!requests_[at].skip && !copied_[at]) worded.push_back(at);
    }
    require_memory(table_.name, static_cast<double>(worded.size() * table_.rows * sizeof(double)));
    for_each(worded, [&](std::size_t at) { take_words(at); });
    plans_ = plan_columns(tallies_, requests_, table_.rows, options_, delimiter);
    for_each(worded, [&](std::size_t at) { follow_plan(at); });

    ColumnWarnings warnings(table_);
    for (std::size_t at = 0; at < requests_.size(); ++at) {
      if (!requests_[at].skip) finish(at, warnings);
    }
    warnings.finish();
  }

 private:
  const Numbers* numbers(std::size_t at) const {
    return std::get_if<Numbers>(&frame_.columns[at].cells);
  }

  /// A few rows are done before a thread could start.
  void for_each(std::span<const std::size_t> columns, FunctionRef<void(std::size_t)> work) {
    if (table_.rows >= 10'000)
      return pool_.for_each(columns.size(), [&](std::size_t index) { work(columns[index]); });
    for (const std::size_t at : columns) work(at);
  }

  void refuse_unreadable() const {
    for (std::size_t at = 0; at < requests_.size(); ++at) {
      const auto* unreadable = std::get_if<Unreadable>(&frame_.columns[at].cells);
      if (unreadable == nullptr || requests_[at].skip) continue;
      fail(fmt::format("{}: column {} holds {}, which a model cannot take.", table_.name,
                       quote(table_.columns[at].name), printable(unreadable->contents)),
           "Convert it to numbers, dates or text, or leave it out.");
    }
  }

  void take_numbers() {
    std::vector<NumberCopy> copies;
    for (std::size_t at = 0; at < requests_.size(); ++at) {
      if (requests_[at].skip || numbers(at) == nullptr) continue;
      const ColumnKind kind = kind_of(*numbers(at));
      if (requests_[at].kind.value_or(kind) != kind) continue;
      table_.columns[at].kind = kind;
      copies.push_back(
          {numbers(at), &table_.columns[at], requests_[at].wide || kind == ColumnKind::date});
    }
    copy_numbers(copies, table_, missing_.numbers(), pool_);
    for (const NumberCopy& copy : copies) {
      const std::size_t at = copy.column - table_.columns.data();
      copied_[at] = requests_[at].kind || !holds_long_codes(copy);
      strays_[at] = copy.strays;
    }
  }

  void take_words(std::size_t at) {
    Column& column = table_.columns[at];
    if (const auto* words = std::get_if<Words>(&frame_.columns[at].cells)) {
      code_words(*words, missing_, column);
      if (words->meaning != Words::Meaning::cells && !requests_[at].kind)
        requests_[at].kind = ColumnKind::category;
    } else {
      code_words(spell(*numbers(at)), missing_, column);
    }
    if (const auto odd = std::ranges::find_if_not(column.levels, is_utf8);
        odd != column.levels.end()) {
      const auto code = static_cast<std::int32_t>(odd - column.levels.begin());
      fail(fmt::format("{}: {} in column {} is not UTF-8.",
                       table_.place(std::ranges::find(column.codes, code) - column.codes.begin()),
                       quote(*odd), quote(column.name)),
           "Decode the column to text, or leave it out.");
    }
    if (requests_[at].kind != ColumnKind::category)
      tallies_[at] = tally_levels(column, options_.decimal.value_or('.'), missing_);
  }

  void follow_plan(std::size_t at) {
    Column& column = table_.columns[at];
    column.kind = plans_[at].kind;
    column.format = plans_[at].format;
    if (!requests_[at].kind && column.kind == ColumnKind::category) {
      if (is_numbers_with_placeholders(column, tallies_[at], plans_[at], table_.rows) ||
          is_timestamps(column, tallies_[at], table_.rows)) {
        column.kind = ColumnKind::number;
      } else if (is_free_text(column, table_.rows)) {
        column.kind = ColumnKind::text;
      }
    }
    if (!column.is_coded()) strays_[at] = parse_levels(column, plans_[at].booleans);
  }

  void finish(std::size_t at, ColumnWarnings& warnings) {
    Column& column = table_.columns[at];
    const ColumnRequest& request = requests_[at];
    if (request.kind && !copied_[at])
      check_declared_kind(table_, column, strays_[at], column.declared);
    column.declared = request.kind || (copied_[at] && frame_.declares_numbers);
    if (!column.verbatim) warnings.review(column, tallies_[at], plans_[at], strays_[at]);
    if (numbers(at) != nullptr && (column.is_coded() || holds_keys(column, table_.rows))) {
      if (const auto row = find_rounded_code(*numbers(at))) warnings.rounded_code(column, *row);
    }
    if (copied_[at] || column.is_coded()) return;
    // In a file every number is text. Here someone chose to keep these as text.
    if (column.kind == ColumnKind::number && !request.kind) {
      if (const auto twins = find_equal_levels(column))
        warnings.merged_numbers(column, column.levels[twins->first], column.levels[twins->second]);
    }
    column.levels = {};
    if (column.kind == ColumnKind::number && !request.wide) narrow_if_harmless(column);
  }

  const Frame& frame_;
  std::vector<ColumnRequest> requests_;
  const ReadOptions& options_;
  MissingValues missing_;
  ThreadPool& pool_;
  Table& table_;
  std::vector<bool> copied_;
  std::vector<Tally> tallies_;
  std::vector<Strays> strays_;
  std::vector<ColumnPlan> plans_;
};

}  // namespace

FrameReader::FrameReader(const Frame& frame, const ReadOptions& options, ThreadPool& pool,
                         const LayoutHints* hints)
    : Reader(options),
      frame_(frame),
      pool_(pool),
      // With the training file's delimiter, text such as 1,234 is read as it was there.
      layout_{.delimiter = hints != nullptr ? hints->delimiter : ',',
              .has_header = frame.has_names,
              .in_memory = true} {
  refuse_file_options(options, frame.name);
  check_shape(frame);
  for (const FrameColumn& column : frame.columns)
    layout_.names.emplace_back(trim_cell(column.name));
  repeated_names_ = make_names_unique(layout_.names);
}

void FrameReader::fill(std::span<const ColumnRequest> requests, Table& table) {
  table.rows = frame_.rows;
  for (std::size_t at = 0; frame_.has_names && at < table.columns.size(); ++at) {
    const std::string& given = frame_.columns[at].name;
    // The second is how Arrow names the index of a pandas frame.
    table.columns[at].unnamed_index = (at == 0 && given.empty()) || given == "__index_level_0__";
  }
  if (!repeated_names_.empty()) {
    table.warnings.push_back(
        {"repeated_names",
         fmt::format("{}: the names repeat {}. Later copies are named with _2, _3 and so on.",
                     name(), quote_list(repeated_names_))});
  }
  Filling(frame_, requests, options(), pool_, table).run(layout_.delimiter);
}

Column FrameReader::read_as_category(std::size_t column) {
  Table table{.name = name(), .rows = frame_.rows, .in_memory = true};
  for (const std::string& each : layout_.names) table.columns.push_back({.name = each});
  std::vector<ColumnRequest> requests(table.columns.size(), {.skip = true});
  requests.at(column) = {.kind = ColumnKind::category};
  Filling(frame_, requests, options(), pool_, table).run(layout_.delimiter);
  return std::move(table.columns[column]);
}

}  // namespace sprat::table
