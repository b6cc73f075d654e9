#include "table/totals/totals.h"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <optional>
#include <set>

#include "base/text.h"
#include "table/totals/row_parser.h"

namespace sprat::table {
namespace {

constexpr std::size_t head_rows = 256;
constexpr std::size_t tail_rows = 9;
/// Of a wider table, this many columns at each end are looked at.
constexpr std::size_t columns_at_an_end = 12;
/// Until there are so many entries, each row has its own. A total that stands above its rows, with
/// no word to say so, is found only among those.
constexpr std::size_t most_entry_bytes = std::size_t{4} << 20;

/// A row that may be a total, or a run of rows that are none.
struct Entry {
  RowSums sums;
  std::optional<std::size_t> place;
  Mark mark = unmarked;
  Verdict verdict = Verdict::none;
  std::size_t covered = 0;  ///< The rows that it is the total of.
};

/// Collects the rows of a table, and decides which are totals.
class Ledger {
 public:
  /// The marks in `ordinary` count for nothing.
  Ledger(const RowParser& parser, std::set<Mark> ordinary)
      : parser_(parser), ordinary_(std::move(ordinary)) {}

  void add(std::size_t place, std::span<const std::string_view> cells) {
    const Mark mark = heeded(parser_.parse(cells, row_));
    const std::size_t entry_bytes = sizeof(Entry) + row_.tracks.size() * sizeof(TrackSum);
    if (!matcher_ && entries_.size() * entry_bytes > most_entry_bytes) {
      matcher_.emplace(parser_.tracks());
      for (const Entry& entry : entries_)
        matcher_->offer(entry.sums, entry.mark, least_for(entry.mark));
    }
    if (!matcher_ || matcher_->offer(row_, mark, least_for(mark)) != Verdict::none ||
        is_word(mark)) {
      entries_.push_back({row_, place, mark});
      return;
    }
    if (entries_.back().place) entries_.emplace_back();
    entries_.back().sums.add(row_);
    blanks_in_runs_ += mark == blank_label;
  }

  /// Each round withdraws the benefit of the doubt from something, so there are few.
  void settle() {
    do {
      for (Entry& entry : entries_) entry.verdict = Verdict::none;
      // Subtotals may stand above their groups, and then the grand total below them all.
      match(entries_.begin(), entries_.end());
      if (match(entries_.rbegin(), entries_.rend())) match(entries_.begin(), entries_.end());
    } while (withdraw_trust());
  }

  const std::vector<Entry>& entries() const { return entries_; }

  /// The marks that many rows have, though they are no totals.
  std::set<Mark> common_marks() const {
    std::map<Mark, std::size_t> counts;
    std::set<Mark> common;
    for (const Entry& entry : entries_) {
      if (entry.verdict == Verdict::none && ++counts[entry.mark] == 8) common.insert(entry.mark);
    }
    return common;
  }

 private:
  Mark heeded(Mark mark) const { return ordinary_.contains(mark) ? unmarked : mark; }
  Verdict least_for(Mark mark) const { return mark == unmarked ? least_unmarked_ : least_marked_; }

  bool match(auto entry, const auto& end) {
    TotalsMatcher matcher(parser_.tracks());
    bool found = false;
    for (; entry != end; ++entry) {
      if (!entry->place) {
        matcher.add(entry->sums);
      } else if (entry->verdict != Verdict::none) {
        matcher.end_group();
      } else {
        const Mark mark = heeded(entry->mark);
        entry->verdict = matcher.offer(entry->sums, mark, least_for(mark));
        if (entry->verdict == Verdict::none) continue;
        entry->covered = matcher.rows_covered();
        found = true;
      }
    }
    return found;
  }

  /// A report has totals for most of its rows. One alone, of just a few, may well be chance.
  bool are_borne_out() const {
    std::size_t rows = 0;
    std::size_t covered = 0;
    std::size_t likely = 0;
    for (const Entry& entry : entries_) {
      if (entry.verdict == Verdict::certain) return true;
      likely += entry.verdict == Verdict::likely;
      if (entry.verdict == Verdict::none) {
        rows += entry.sums.rows;
      } else {
        covered += entry.covered;
      }
    }
    return likely > 2 || (likely > 0 && 4 * covered >= 3 * rows);
  }

  /// Where "Total" is a brand or "Average" a rating, some row will fit by chance.
  bool withdraw_trust() {
    struct Tally {
      std::size_t rows = 0;
      std::array<std::size_t, 5> by_verdict{};

      std::size_t at_least(Verdict verdict) const {
        return std::reduce(by_verdict.begin() + static_cast<int>(verdict), by_verdict.end());
      }
    };
    std::map<Mark, Tally> tallies = {{blank_label, {blanks_in_runs_}}};
    for (const Entry& entry : entries_) {
      Tally& tally = tallies[heeded(entry.mark)];
      ++tally.rows;
      ++tally.by_verdict[static_cast<std::size_t>(entry.verdict)];
    }
    for (const auto& [mark, tally] : tallies) {
      const std::size_t totals = tally.at_least(Verdict::copy);
      if (totals == tally.at_least(Verdict::certain)) continue;
      if (mark == unmarked) {
        const std::size_t sums = tally.at_least(Verdict::possible);
        if (sums >= 2 && 3 * sums >= totals) continue;
        least_unmarked_ = sums < totals ? Verdict::possible : Verdict::likely;
      } else if (3 * totals < 2 * tally.rows) {
        ordinary_.insert(mark);
      } else if (!are_borne_out()) {
        least_marked_ = Verdict::certain;
      } else {
        continue;
      }
      return true;
    }
    return false;
  }

  const RowParser& parser_;
  std::set<Mark> ordinary_;
  Verdict least_unmarked_ = Verdict::copy;
  Verdict least_marked_ = Verdict::possible;
  std::vector<Entry> entries_;
  std::optional<TotalsMatcher> matcher_;
  std::size_t blanks_in_runs_ = 0;
  RowSums row_;
};

/// Whether half of a row's numbers are `factor` times the largest of `others`.
bool towers(const RowSums& row, const RowSums& others, double factor) {
  std::size_t present = 0;
  std::size_t large = 0;
  for (std::size_t track = 0; track < others.tracks.size(); ++track) {
    const double largest = others.tracks[track].largest();
    present += row.tracks[track].count;
    large += largest > 0 && row.tracks[track].largest() > factor * largest;
  }
  return large > 0 && 2 * large >= present;
}

/// Whether the ends of a long table suggest that it has totals.
bool gives_cause(const RowTexts& rows, std::span<const std::size_t> columns,
                 const RowParser& parser, const Ledger& head) {
  constexpr std::size_t outermost = 3;
  const std::vector<Entry>& first = head.entries();
  if (std::ranges::any_of(first, [](const Entry& entry) { return entry.verdict != Verdict::none; }))
    return true;
  std::vector<Entry> ends(first.begin(), first.begin() + outermost);
  RowSums inner;
  for (const Entry& entry : std::span(first).subspan(outermost, tail_rows)) inner.add(entry.sums);
  std::vector<Entry> last;
  rows.visit_last(tail_rows, columns, [&](std::size_t, std::span<const std::string_view> cells) {
    Entry& entry = last.emplace_back();
    entry.mark = parser.parse(cells, entry.sums);
    return true;
  });
  for (std::size_t at = 0; at < last.size(); ++at) {
    if (at + outermost < last.size()) {
      inner.add(last[at].sums);
    } else {
      ends.push_back(last[at]);
    }
  }
  const std::set<Mark> common = head.common_marks();
  return std::ranges::any_of(ends, [&](const Entry& entry) {
    return (is_word(entry.mark) && !common.contains(entry.mark)) || towers(entry.sums, inner, 8);
  });
}

Totals totals_of(const Ledger& ledger, const RowTexts& rows) {
  Totals totals;
  RowSums ordinary;
  for (const Entry& entry : ledger.entries()) {
    if (entry.verdict != Verdict::none) {
      totals.places.push_back(*entry.place);
    } else if (!is_word(entry.mark)) {
      ordinary.add(entry.sums);
    }
  }
  if (const std::size_t count = totals.places.size(); count > 0) {
    totals.warnings.push_back(
        {"totals_skipped",
         tr("{}{}: skipped as {} of other rows. To keep such rows, give --keep-totals.",
            rows.describe(totals.places[0]),
            count == 1 ? "" : tr(" and {}", count_of(count - 1, "later row")),
            count == 1 ? tr("the total or average") : tr("totals or averages"))});
  }
  const auto doubtful = std::ranges::find_if(ledger.entries(), [&](const Entry& entry) {
    return entry.verdict == Verdict::none && is_word(entry.mark) && ordinary.rows >= 4 &&
           towers(entry.sums, ordinary, 2.5);
  });
  if (doubtful != ledger.entries().end()) {
    totals.warnings.push_back(
        {"totals_kept",
         tr("{}: this looks like a row of totals, but the other rows do not add up to it, "
            "so it was kept. If it is one, delete it.",
            rows.describe(*doubtful->place))});
  }
  return totals;
}

}  // namespace

Totals find_totals(const RowTexts& rows, const MissingValues& missing) {
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < rows.width(); ++column) {
    if (std::min(column, rows.width() - 1 - column) < columns_at_an_end) columns.push_back(column);
  }
  // Finding a cell takes passing all before it, so a very wide table gets a shorter head.
  const std::size_t wanted = std::clamp<std::size_t>(head_rows * 256 / rows.width(), 32, head_rows);
  TextRows head;
  std::vector<std::size_t> places;
  rows.visit_all(columns, [&](std::size_t place, std::span<const std::string_view> cells) {
    head.emplace_back(cells.begin(), cells.end());
    places.push_back(place);
    return head.size() < wanted;
  });
  if (head.size() < 3) return {};
  const RowParser parser(head, missing);
  if (parser.tracks().empty()) return {};

  Ledger first(parser, {});
  for (std::size_t row = 0; row < head.size(); ++row)
    first.add(places[row], std::vector<std::string_view>(head[row].begin(), head[row].end()));
  first.settle();
  if (head.size() < wanted) return totals_of(first, rows);
  if (!gives_cause(rows, columns, parser, first)) return {};

  Ledger all(parser, first.common_marks());
  rows.visit_all(columns, [&](std::size_t place, std::span<const std::string_view> cells) {
    all.add(place, cells);
    return true;
  });
  all.settle();
  return totals_of(all, rows);
}

}  // namespace sprat::table
