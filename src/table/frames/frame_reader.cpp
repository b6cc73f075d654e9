#include "table/frames/frame_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "base/error.h"
#include "table/cells/cell_parser.h"
#include "table/cells/quantity.h"
#include "table/frames/numbers.h"
#include "table/profile.h"
#include "table/source/charset.h"
#include "table/source/limits.h"
#include "table/totals/totals.h"

namespace sprat::table {
namespace {

void refuse_file_options(const ReadOptions& options, const std::string& name) {
  for (const auto& [given, flag] : {std::pair{options.header.has_value(), "--header"},
                                    {options.delimiter.has_value(), "--delimiter"},
                                    {options.encoding.has_value(), "--encoding"},
                                    {options.skip_lines.has_value(), "--skip-lines"},
                                    {options.comment.has_value(), "--comment"},
                                    {options.sheet.has_value(), "--sheet"}}) {
    if (given) fail_usage(tr("{} is for files, and {} is in memory.", flag, name));
  }
}

bool is_utf8(std::string_view text) { return find_invalid_utf8(text) == std::string_view::npos; }

void check_shape(const Frame& frame) {
  if (frame.columns.empty()) fail(tr("{}: there are no columns.", frame.name));
  if (frame.columns.size() > max_columns || frame.rows > max_rows) {
    fail(tr("{}: it has {} of {}, and the limits are {} and {}.", frame.name,
            count_of(frame.rows, "row"), count_of(frame.columns.size(), "column"),
            grouped(max_rows), grouped(max_columns)));
  }
  for (const FrameColumn& column : frame.columns) {
    if (!is_utf8(column.name))
      fail(tr("{}: the name {} is not UTF-8.", frame.name, quote(column.name)));
    if (column.rows() == frame.rows || std::holds_alternative<Unsupported>(column.chunks[0].cells))
      continue;
    fail(tr("{}: column {} has {}, but the table has {}.", frame.name, quote(column.name),
            count_of(column.rows(), "row"), grouped(frame.rows)));
  }
}

/// If one chunk of decimals overflows, all are spelled alike.
void spell_long_decimals(FrameColumn& column) {
  const auto overflows = [](const Array& chunk) {
    const auto* numbers = std::get_if<Numbers>(&chunk.cells);
    return numbers != nullptr && numbers->overflows;
  };
  if (std::ranges::none_of(column.chunks, overflows)) return;
  for (Array& chunk : column.chunks) {
    std::get<Numbers>(chunk.cells).overflows = true;
    chunk.cells = as_strings(chunk);
  }
}

/// What a column is without a look at its cells: numbers or dates. Nothing if it has text.
std::optional<ColumnKind> kind_of(const FrameColumn& column) {
  if (!std::holds_alternative<Numbers>(column.chunks[0].cells)) return std::nullopt;
  const LogicalType type = column.chunks[0].type;
  return type == LogicalType::date || type == LogicalType::time_of_day ? ColumnKind::date
                                                                       : ColumnKind::number;
}

/// Each level is classified once, however many rows have it.
void add_stats(const ColumnBatch& batch, char decimal, const MissingValues& missing,
               ColumnState& state) {
  const std::vector<std::string>& levels = batch.levels.levels();
  std::vector<std::size_t> counts(levels.size());
  std::vector<std::size_t> first_rows(levels.size());
  for (std::size_t row = 0; row < batch.codes.size(); ++row) {
    const std::int32_t code = batch.codes[row];
    if (code != missing_code && counts[code]++ == 0) first_rows[code] = batch.first_row + row;
  }
  ColumnStats& stats = state.stats;
  const CellCounter counter = {decimal, missing, state.rules, &state.examples};
  stats.counts[static_cast<std::size_t>(Form::missing)] += batch.missing;
  for (std::size_t level = 0; level < levels.size(); ++level) {
    const double value = counter.add(stats, {first_rows[level], levels[level]}, counts[level]);
    stats.least = std::min(stats.least, value);  // A NaN in second place is passed over.
    stats.greatest = std::max(stats.greatest, value);
  }
}

/// Fills the batch's doubles from `codes` into `levels`.
void parse_levels(std::span<const std::string> levels, std::span<const std::int32_t> codes,
                  const ColumnState& state, ColumnBatch& batch) {
  std::vector<std::optional<double>> values;
  values.reserve(levels.size());
  for (const std::string& level : levels) values.push_back(read_value(level, state));
  for (std::size_t row = 0; row < codes.size(); ++row) {
    const std::optional<double> value = codes[row] == missing_code ? no_value : values[codes[row]];
    batch.doubles[row] = value.value_or(no_value);
    if (!value) batch.strays.add(batch.first_row + row, levels[codes[row]]);
  }
}

/// In a file every number is text. Here someone chose to keep as text levels such as 1.1 and 1.10.
void warn_of_merged_levels(const ColumnState& state, ColumnWarnings& warnings) {
  const Column& column = state.column;
  std::unordered_map<double, const std::string*> seen;
  for (const std::string& level : column.levels) {
    const std::optional<double> value = parse_number(level, column.format.decimal);
    if (!value || seen.try_emplace(*value, &level).second) continue;
    return warnings.add(
        "numbers_merged",
        tr("the text in column {} was read as numbers, so {} and {} became one. If they "
           "differ, name the column in --categorical; if not, in --numeric.",
           quote(column.name), quote(*seen[*value]), quote(level)));
  }
}

/// For numbers that were read in the format `given`, and go to a model.
void warn_of_other_unit(const Column& column, const CellFormat& given, ColumnWarnings& warnings) {
  const std::string usual = column.format.currency + column.format.unit;
  const std::string own = given.currency + given.unit;
  if (usual.empty() || own.empty() || own == usual) return;
  warnings.add("format_changed",
               tr("column {} is in {}, but training was in {}. Nothing was converted.",
                  quote(column.name), printable(own), printable(usual)));
}

/// Numbers that are wanted as they are, are copied. All else is spelled, and read as text.
class FrameReader final : public BatchReader {
 public:
  FrameReader(Frame frame, const ReadContext& context)
      : BatchReader(context), frame_(std::move(frame)) {
    refuse_file_options(context.options, frame_.name);
    check_shape(frame_);
    name_ = frame_.name;
    // With the training file's delimiter, text such as 1,234 is read as it was there.
    layout_ = {.delimiter = context.hints != nullptr ? context.hints->delimiter : ',',
               .has_header = frame_.has_names,
               .in_memory = true};
    for (FrameColumn& column : frame_.columns) {
      layout_.names.emplace_back(trim_cell(column.name));
      spell_long_decimals(column);
    }
    repeated_names_ = make_names_unique(layout_.names);
    // Whoever builds an array, or weights the rows, means each of them.
    const bool as_given = context.options.keep_totals || !frame_.has_names ||
                          frame_.declares_numbers || context.weighted ||
                          (context.hints != nullptr && context.hints->every_row);
    if (!as_given && rules_.checks_totals()) totals_ = remove_totals(frame_, missing_);
  }

  RawColumns raw(std::span<const std::size_t> columns) const override {
    std::vector<const FrameColumn*> sources;
    for (const std::size_t column : columns) sources.push_back(&source_of(column));
    return raw_columns(frame_, std::move(sources));
  }

 private:
  std::size_t rows() override { return frame_.rows; }
  double most_text_bytes() override { return static_cast<double>(frame_.rows * max_cell_size); }

  /// Fails if it cannot be read.
  const FrameColumn& source_of(std::size_t position) const {
    for (const Array& chunk : frame_.columns[position].chunks) {
      const auto* unsupported = std::get_if<Unsupported>(&chunk.cells);
      if (unsupported == nullptr) continue;
      fail(tr("{}: column {} holds {}, which a model cannot take.", name_,
              quote(layout_.names[position]), printable(unsupported->contents)),
           tr("Convert it to numbers, dates or text, or leave it out."));
    }
    return frame_.columns[position];
  }
  const FrameColumn& source_of(const ColumnState& state) const { return source_of(state.position); }

  void scan(std::span<ColumnState> columns, Table& table) override {
    table.warnings = totals_.warnings;
    for (std::size_t before = 0; before < totals_.places.size(); ++before)
      table.lines.add(totals_.places[before] - before, totals_.places[before] + 2);
    if (!repeated_names_.empty()) {
      table.warnings.push_back(
          {"repeated_names",
           tr("{}: the names repeat {}. Later copies are named with _2, _3 and so on.", name_,
              quote_list(repeated_names_))});
    }
    copy_typed_columns(columns);
    States text;
    for (ColumnState& state : columns) {
      const FrameColumn& source = frame_.columns[state.position];
      // The second is how Arrow names the index of a pandas frame.
      state.column.unnamed_index =
          frame_.has_names &&
          ((state.position == 0 && source.name.empty()) || source.name == "__index_level_0__");
      if (state.request.skip || state.typed) continue;
      if (source.chunks[0].type >= LogicalType::category && !state.request.kind)
        state.request.kind = ColumnKind::category;
      state.stats = {};
      text.emplace_back(&state)->column.kind = ColumnKind::category;
    }
    std::vector<ColumnWriter> writers = make_writers(text);
    read_text(writers, true);
    // Which levels must be listed depends on the decimal mark, which is not known yet.
    for (ColumnState* state : text) state->has_codes = !state->column.unlisted;
  }

  void copy_typed_columns(std::span<ColumnState> columns) {
    States floats;
    States doubles;
    for (ColumnState& state : columns) {
      const auto kind = state.request.skip ? std::nullopt : kind_of(source_of(state));
      if (!kind) continue;
      // A single row's type says nothing: it was inferred from that row.
      if (frame_.rows > 1) state.request.lenient = false;
      if (!frame_.has_names) state.request.literal = true;  // An export takes the same array.
      if (state.request.kind.value_or(*kind) != kind) continue;
      state.typed = true;
      state.column.kind = *kind;
      if (const auto& format = source_of(state).format; format && rules_.fixed_formats()) {
        if (!state.is_fixed()) state.column.format = *format;
        state.stats.annotate().percents = format->percent ? frame_.rows : 0;
      }
      count_offsets(source_of(state), state.stats);
      plan_clock(state);
      (state.request.wide || kind == ColumnKind::date ? doubles : floats).push_back(&state);
    }
    allocate(floats, false);
    copy_numbers(frame_, floats, missing_.numbers(), context_.pool);
    for (ColumnState* state : floats) {
      if (needs_double(state->stats.least, state->stats.greatest)) doubles.push_back(state);
    }
    allocate(doubles, true);
    copy_numbers(frame_, doubles, missing_.numbers(), context_.pool);
    for (ColumnState& state : columns) {
      if (!state.typed || state.request.kind) continue;
      state.typed = !holds_long_codes(frame_.columns[state.position], state.stats);
      if (state.typed && frame_.declares_numbers) state.request.kind = state.column.kind;
    }
  }

  void yield_batches(std::span<ColumnWriter> writers) override { read_text(writers, false); }

  void read_text(std::span<ColumnWriter> writers, bool scanning) {
    // A row's code and value, and a level of its own in the worst case.
    const auto each = static_cast<double>(128 * std::min(writers.size(), context_.pool.size()) + 1);
    const double bytes = context_.budget.cap(each * static_cast<double>(frame_.rows), part::chunks);
    const std::size_t step = std::max<std::size_t>(static_cast<std::size_t>(bytes / each), 256);
    const auto read_column = [&](std::size_t slot) {
      ColumnState& state = writers[slot].state();
      const FrameColumn& source = source_of(state);
      state.column.verbatim = source.chunks[0].type == LogicalType::label;
      for (std::size_t first = 0; first < frame_.rows; first += step) {
        const ColumnBatch batch =
            text_batch(source, state, {first, std::min(first + step, frame_.rows)});
        if (scanning && state.request.kind != ColumnKind::category)
          add_stats(batch, context_.options.decimal.value_or('.'), missing_, state);
        writers[slot].add(batch);
        frame_.release_pages();
      }
      writers[slot].finish();
    };
    // A few rows are done before a thread could start.
    if (frame_.rows >= 10'000) return context_.pool.for_each(writers.size(), read_column);
    for (std::size_t slot = 0; slot < writers.size(); ++slot) read_column(slot);
  }

  ColumnBatch text_batch(const FrameColumn& source, ColumnState& state, Range range) const {
    Column& column = state.column;
    ColumnBatch batch(column, range);
    std::vector<std::int32_t> to_parse(column.is_coded() ? 0 : range.size());
    const std::span codes = column.is_coded() ? batch.codes : std::span(to_parse);
    Dictionary levels;
    const auto code_of = [&](std::string_view text) {
      if (column.verbatim) return levels.code(text);
      if (is_padded_dash(text)) state.stats.annotate().accounting = true;
      text = trim_cell(text);
      return is_missing(text, missing_, column.format) ? missing_code : levels.code(text);
    };
    fill_from_chunks(source, range.begin, codes,
                     [&](const Array& chunk, std::size_t start, std::span<std::int32_t> part) {
                       as_strings(chunk)(start, part, code_of);
                     });
    batch.missing = std::ranges::count(codes, missing_code);
    const std::vector<std::string>& all = levels.levels();
    if (const auto odd = std::ranges::find_if_not(all, is_utf8); odd != all.end()) {
      const std::size_t row = std::ranges::find(codes, odd - all.begin()) - codes.begin();
      fail(tr("{}: {} in column {} is not UTF-8.",
              Table{.name = name_, .in_memory = true}.place(range.begin + row), quote(*odd),
              quote(column.name)),
           tr("Decode the column to text, or leave it out."));
    }
    if (column.is_coded()) {
      batch.levels = std::move(levels);
    } else {
      parse_levels(all, codes, state, batch);
    }
    return batch;
  }

  void review_column(const ColumnState& state, ColumnWarnings& warnings) override {
    const Column& column = state.column;
    if (column.kind == ColumnKind::number && !state.request.kind)
      warn_of_merged_levels(state, warnings);
    const FrameColumn& source = frame_.columns[state.position];
    if (state.is_fixed() && source.format) warn_of_other_unit(column, *source.format, warnings);
    if (!kind_of(source) || !(column.is_coded() || holds_keys(column, frame_.rows))) return;
    const std::optional<std::size_t> row = find_rounded_code(source);
    Cells cells(column, 1);
    if (!row || cells.is_missing(*row)) return;
    const std::string text =
        column.is_coded() ? column.levels[cells.code(*row)] : fmt::format("{}", cells.number(*row));
    warnings.add("precision_lost", column, {*row, text},
                 tr("is a floating-point number too large to be exact, so different codes may have "
                    "become one. Load the column as text or as integers."));
  }

  Frame frame_;
  std::vector<std::string> repeated_names_;
  Totals totals_;
};

}  // namespace

std::unique_ptr<Reader> open_frame(Frame frame, const ReadContext& context) {
  return std::make_unique<FrameReader>(std::move(frame), context);
}

}  // namespace sprat::table
