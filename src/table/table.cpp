#include "table/table.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "base/arithmetic.h"
#include "system/scratch_file.h"

namespace sprat::table {

void LineMap::add(std::size_t row, std::size_t line) {
  if (runs_.empty() || runs_.back().line + (row - runs_.back().row) != line) {
    runs_.push_back({row, line});
  }
}

std::size_t LineMap::line(std::size_t row) const {
  const auto after = std::partition_point(runs_.begin(), runs_.end(),
                                          [&](const Run& run) { return run.row <= row; });
  Run run = after == runs_.begin() ? Run{0, 1} : *std::prev(after);
  for (Range rest = {0, after == runs_.begin() ? earlier_count_ : 0}; !rest.empty();) {
    const std::size_t middle = rest.begin + rest.size() / 2;
    Run probe{};
    earlier_->read(middle * sizeof probe, std::span(&probe, 1));
    if (probe.row <= row) run = probe;
    rest = probe.row <= row ? Range{middle + 1, rest.end} : Range{rest.begin, middle};
  }
  return run.line + (row - run.row);
}

void LineMap::keep_within(const Budget& budget) {
  // The vector may have twice the room that it uses, and the table gets a copy.
  if (runs_.size() < 16 ||
      budget.holds(4 * static_cast<double>(runs_.size() * sizeof(Run)), part::spare))
    return;
  if (!earlier_) earlier_ = std::make_shared<system::ScratchFile>();
  earlier_->write(earlier_count_ * sizeof(Run), std::span(runs_));
  earlier_count_ += runs_.size();
  runs_.clear();
}

std::string Table::place(std::size_t row) const {
  if (in_memory) return fmt::format("{} row {} (from 0)", name, row);
  return fmt::format("{} line {}", name, lines.line(row));
}

}  // namespace sprat::table
