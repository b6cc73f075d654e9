#include "table/cells/level_encoder.h"

#include <algorithm>
#include <string_view>
#include <unordered_set>
#include <utility>

#include "table/cells/cell_parser.h"
#include "table/cells/levels.h"

namespace sprat::table {
namespace {

constexpr std::size_t most_sorting_bytes = std::size_t{4} << 20;

std::uint64_t wide_hash(std::string_view level) { return std::hash<std::string_view>()(level); }

}  // namespace

LevelEncoder::LevelEncoder(const ColumnState& state, std::size_t capacity, std::size_t rows,
                           std::size_t width)
    : state_(state),
      column_(state.column),
      capacity_(capacity),
      needed_(state.request.needed),
      width_(width),
      unlisted_(std::min(capacity, most_sorting_bytes)),
      totals_{.start = rows * sizeof(std::uint64_t)},
      spelled_to_(totals_.start) {}

void LevelEncoder::join(const std::vector<std::string>& levels, std::span<std::int32_t> codes) {
  std::vector<std::int32_t> renumbered;
  renumbered.reserve(levels.size());
  for (const std::string& level : levels) renumbered.push_back(code(level));
  if (full_ && state_.request.needs_unlisted) keep_spellings(levels, codes, renumbered);
  rows_joined_ += codes.size();
  std::vector<std::uint32_t> counts(full_ ? levels.size() : 0);
  for (std::int32_t& cell : codes) {
    if (cell == missing_code) continue;
    if (full_) ++counts[cell];
    cell = renumbered[cell];
  }
  for (std::size_t index = 0; index < counts.size(); ++index) {
    if (renumbered[index] != unlisted_code) continue;
    const std::string& level = levels[index];
    unlisted_.add({wide_hash(level), chunk_levels_++, counts[index],
                   static_cast<std::uint32_t>(level.size()),
                   static_cast<std::uint32_t>(std::ranges::count(level, ' '))});
  }
}

void LevelEncoder::keep_spellings(const std::vector<std::string>& levels,
                                  std::span<const std::int32_t> codes,
                                  std::span<const std::int32_t> renumbered) {
  if (!totals_.spellings) {
    totals_.spellings = std::make_shared<system::ScratchFile>(totals_.start);
    totals_.first_row = rows_joined_;
  }
  std::string text;
  std::vector<std::uint64_t> ends;
  ends.reserve(codes.size());
  for (const std::int32_t cell : codes) {
    if (cell != missing_code && renumbered[cell] == unlisted_code) text += levels[cell];
    ends.push_back(spelled_to_ + text.size());
  }
  totals_.spellings->write(rows_joined_ * sizeof(std::uint64_t), std::span(ends));
  totals_.spellings->write(spelled_to_, std::span(text));
  spelled_to_ += text.size();
}

std::int32_t LevelEncoder::code(const std::string& level) {
  if (used_ > capacity_ && listed_.levels().size() >= fewest_listed) {
    if (const auto known = listed_.find(level)) return *known;
    return must_list(level) ? listed_.code(level) : unlisted_code;
  }
  const std::size_t before = listed_.levels().size();
  const std::int32_t result = listed_.code(level);
  if (listed_.levels().size() > before) used_ += bytes_per_level + level.size();
  return result;
}

bool LevelEncoder::must_list(const std::string& level) {
  if (!std::exchange(full_, true)) {
    for (const std::string& earlier : listed_.levels()) is_counterexample(earlier);
  }
  const bool counterexample = is_counterexample(level);
  if (!needed_) return counterexample;
  // The first that is not needed serves as the example of them.
  return needed_(level) || !std::exchange(has_unneeded_, true) || counterexample;
}

bool LevelEncoder::is_counterexample(const std::string& level) {
  const bool word = words_ <= Strays::most_placeholders && !read_number(level, state_);
  const bool rows = !holds_rows_ && count_rows_within(level, width_) > 0;
  words_ += word;
  holds_rows_ = holds_rows_ || rows;
  return word || rows;
}

LevelFilter LevelEncoder::finish() && {
  column_.levels = std::move(listed_).take_levels();
  column_.unlisted.reset();
  if (chunk_levels_ == 0) return {};

  UnlistedLevels& unlisted = column_.unlisted.emplace(std::move(totals_));
  std::vector<ChunkLevel> commonest;  // A heap, with the rarest on top.
  std::size_t held = 0;
  const auto commoner = [](const ChunkLevel& a, const ChunkLevel& b) {
    return a.cells != b.cells ? a.cells > b.cells : a.order < b.order;
  };
  const auto count = [&](const ChunkLevel& level) {
    ++unlisted.count;
    unlisted.bytes += level.bytes;
    unlisted.spaces += level.spaces;
    if (level.cells == 1) return;
    commonest.push_back(level);
    std::ranges::push_heap(commonest, commoner);
    held += bytes_per_level + level.bytes;
    while (commonest.size() > most_common_levels ||
           (held > 4 * capacity_ && commonest.size() > 1)) {
      std::ranges::pop_heap(commonest, commoner);
      held -= bytes_per_level + commonest.back().bytes;
      commonest.pop_back();
    }
  };
  std::optional<ChunkLevel> current;
  std::move(unlisted_).drain([&](const ChunkLevel& next) {
    if (current && current->hash == next.hash) {
      current->cells += next.cells;
      return;
    }
    if (current) count(*current);
    current = next;
  });
  count(*current);

  std::ranges::replace(column_.codes, unlisted_code,
                       static_cast<std::int32_t>(column_.levels.size()));
  column_.levels.emplace_back();
  if (commonest.empty()) return {};
  std::unordered_set<std::uint64_t> hashes;
  for (const ChunkLevel& level : commonest) hashes.insert(level.hash);
  return [hashes = std::move(hashes)](const std::string& level) {
    return hashes.contains(wide_hash(level));
  };
}

}  // namespace sprat::table
