#include "sprat/prediction_writer.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <string_view>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "options/file_kind.h"
#include "table/values.h"
#include "table/writer.h"

namespace sprat {
namespace {

/// Whether a spreadsheet would run `text` as a formula. Numbers such as -1 are safe.
bool looks_like_formula(std::string_view text) {
  if (text.size() < 2 || std::string_view("=+-@\t\r").find(text[0]) == std::string_view::npos)
    return false;
  if (text.find_first_not_of("+-") == std::string_view::npos) return false;
  return !table::parse_number(text, '.') && !table::parse_number(text, ',');
}

/// Whole numbers or booleans, if that changes no label's spelling.
std::string type_of_labels(const std::vector<std::string>& labels) {
  if (labels == std::vector<std::string>{"False", "True"}) return "bool";
  const auto is_whole = [](const std::string& label) {
    std::int64_t value = 0;
    std::from_chars(label.data(), label.data() + label.size(), value);
    return label.size() <= table::exact_digits && std::to_string(value) == label;
  };
  return std::ranges::all_of(labels, is_whole) ? "int64" : "string";
}

std::vector<table::Heading> headings_of(const Predictions& from, bool interval) {
  std::vector<table::Heading> all;
  all.reserve(from.carried.size());
  for (const CarriedColumn& column : from.carried) all.push_back({column.name, column.type});
  all.push_back({"prediction", from.labels.empty() ? "double" : type_of_labels(from.labels)});
  for (const std::string& label : from.labels) all.push_back({"probability_" + label, "float"});
  if (interval) all.insert(all.end(), {{"lower", "double"}, {"upper", "double"}});
  if (!from.explained.empty()) all.push_back({"base", "double"});
  for (const std::string& name : from.explained) all.push_back({"contribution_" + name, "double"});
  for (std::size_t at = 0; at < from.carried.size(); ++at) {
    while (std::ranges::count(all, all[at].name, &table::Heading::name) > 1)
      all[at].name += "_input";
  }
  return all;
}

}  // namespace

std::vector<std::string> column_names(const Predictions& predictions) {
  std::vector<std::string> names;
  for (table::Heading& heading : headings_of(predictions, !predictions.lower.empty()))
    names.push_back(std::move(heading.name));
  return names;
}

class PredictionWriter::State {
 public:
  State(std::string path, WriteOptions options, Observer* observer)
      : path_(std::move(path)),
        escapes_(!options.raw_labels && table::is_written_as_csv(path_)),
        interval_(options.interval),
        observer_(observer) {}

  void write(const Predictions& block) {
    if (!table_) open(block);
    const std::size_t labels = block.labels.size();
    const std::size_t explained = block.explained.size();
    for (std::size_t row = 0; row < block.rows; ++row) {
      for (const CarriedColumn& column : block.carried) add_carried(column, row);
      if (labels == 0) {
        add_number(block.values.at(row));
      } else if (block.classes.at(row) == Predictions::no_class) {
        table_->add(std::nullopt);
      } else {
        table_->add(labels_.at(block.classes[row]));
      }
      for (std::size_t at = 0; at < labels; ++at)
        add_number(block.probabilities.at(row * labels + at));
      if (interval_) {
        add_number(block.lower.at(row));
        add_number(block.upper.at(row));
      }
      if (explained > 0) add_number(block.base.at(row));
      for (std::size_t at = 0; at < explained; ++at)
        add_number(block.contributions.at(row * explained + at));
    }
  }

  std::vector<Warning> commit() {
    if (!table_) fail_usage(tr("{}: no predictions have been written.", printable(path_)));
    std::exchange(table_, nullptr)->commit();
    if (carries_ || !table::is_written_as_csv(path_)) options::remember_predictions(path_);
    return warnings_;
  }

 private:
  void open(const Predictions& first) {
    interval_ = interval_ || !first.lower.empty();
    carries_ = !first.carried.empty();
    std::vector<table::Heading> headings = headings_of(first, interval_);
    std::vector<std::string> carried;
    for (const CarriedColumn& column : first.carried) {
      std::string& name = headings[carried.size()].name;
      if (name != column.name) {
        warn({"column_renamed", tr("the output has a column {} of its own, so the input's is {}.",
                                   quote(column.name), quote(name))});
      }
      if (needs_escape(name, column.name)) name.insert(0, 1, '\'');
      carried.push_back(name);
    }
    for (const std::string& label : first.labels) {
      const bool escaped = escapes_ && looks_like_formula(label);
      labels_.push_back(escaped ? "'" + label : label);
      if (!escaped || has_warned("labels_escaped")) continue;
      warn({"labels_escaped",
            tr("a spreadsheet would run the label {} as a formula, so such labels are written "
               "with a leading apostrophe. --raw-labels writes them as they are.",
               quote(label))});
    }
    options::require_replaceable(path_, options::FileKind::predictions, carried);
    table_ = table::create_writer(path_, std::move(headings));
  }

  /// The shortest digits that read back as the same number.
  template <typename Number>
  void add_number(Number value) {
    if (std::isnan(value)) return table_->add(std::nullopt);
    std::array<char, 32> digits;
    char* end = std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr;
    table_->add(std::string_view(digits.data(), end));
  }

  void add_carried(const CarriedColumn& column, std::size_t row) {
    const std::optional<std::string>& cell = column.cells.at(row);
    if (cell && needs_escape(*cell, column.name)) return table_->add("'" + *cell);
    table_->add(cell);
  }

  bool needs_escape(const std::string& text, const std::string& column) {
    if (!escapes_ || !looks_like_formula(text)) return false;
    if (has_warned("cells_escaped")) return true;
    warn({"cells_escaped",
          tr("a spreadsheet would run {} in column {} as a formula, so such cells are written with "
             "a leading apostrophe. --raw-labels writes them as they are.",
             quote(text), quote(column))});
    return true;
  }

  bool has_warned(std::string_view code) const {
    return std::ranges::count(warnings_, code, &Warning::code) > 0;
  }

  void warn(const Warning& warning) {
    warnings_.push_back(warning);
    if (observer_ != nullptr) observer_->on_warning(warning);
  }

  std::string path_;
  bool escapes_;
  bool interval_;
  bool carries_ = false;
  Observer* observer_;
  std::vector<std::string> labels_;
  std::vector<Warning> warnings_;
  std::unique_ptr<table::Writer> table_;
};

PredictionWriter::PredictionWriter(std::string path, WriteOptions options, Observer* observer)
    : state_(std::make_unique<State>(std::move(path), options, observer)) {}

PredictionWriter::~PredictionWriter() = default;

void PredictionWriter::write(const Predictions& block) { state_->write(block); }

std::vector<Warning> PredictionWriter::commit() { return state_->commit(); }

}  // namespace sprat
