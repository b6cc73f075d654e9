#include "train/prepare/repeats.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "train/prepare.h"
#include "train/prepare/measurements.h"

namespace sprat::training {
namespace {

/// The counts of fewer different rows could share a factor by chance.
constexpr std::size_t least_sets_for_a_factor = 16;
/// Among fewer copies than this share of a streamed table, its rows are not written again.
constexpr double least_streamed_share = 1e-3;

/// Crosses follow from the other inputs, and so would bring back one that is skipped.
std::uint64_t hash_inputs(const Dataset& data, std::size_t row, Range skipped,
                          std::size_t own_width) {
  const float* cells = data.row(row);
  return hash_cells(cells, {skipped.end, own_width}, hash_cells(cells, {0, skipped.begin}));
}

std::uint64_t hash_with_target(const Dataset& data, std::size_t row) {
  return hash_cells(data.row(row), {0, data.inputs() + 1});
}

/// The rows that have the same inputs.
struct EqualRows {
  std::uint64_t hash = 0;
  RowIndex first = 0;
  std::uint32_t in_memory = 1;
  std::uint32_t in_table = 1;
  float expected = 0;  ///< The others that chance would give, if the columns were independent.
  bool one_target = true;
};

/// Counts of hashes, by open addressing.
class Tally {
 public:
  explicit Tally(std::size_t most) : slots_(most + most / 2 + 1) {}

  std::uint32_t& operator[](std::uint64_t hash) {
    const auto tag = static_cast<std::uint32_t>(hash >> 32);
    std::size_t at = hash % slots_.size();
    while (slots_[at].count > 0 && slots_[at].tag != tag) at = (at + 1) % slots_.size();
    slots_[at].tag = tag;
    return slots_[at].count;
  }

 private:
  struct Slot {
    std::uint32_t tag = 0;
    std::uint32_t count = 0;
  };
  std::vector<Slot> slots_;
};

/// By rising hash. Only the inputs of the rows in memory are counted, but in the whole table.
std::vector<EqualRows> count_equal_rows(const Prepared& prepared, Range skipped, Context& context) {
  const Dataset& data = prepared.data;
  const std::size_t width = prepared.encoding.own_width();
  std::vector<EqualRows> sets(data.rows());
  for (RowIndex row = 0; row < sets.size(); ++row)
    sets[row] = {hash_inputs(data, row, skipped, width), row, 1,
                 row < prepared.reserved_rows() ? 1U : 0U};
  std::ranges::sort(sets, {}, [](const EqualRows& set) { return std::pair(set.hash, set.first); });
  std::size_t last = 0;
  for (const EqualRows& next : std::span(sets).subspan(1)) {
    if (EqualRows& set = sets[last]; set.hash == next.hash) {
      ++set.in_memory;
      set.in_table += next.in_table;
      set.one_target &= data.target(next.first) == data.target(set.first);
    } else {
      sets[++last] = next;
    }
  }
  sets.resize(last + 1);
  if (!prepared.stream) return sets;

  const RowStream& stream = *prepared.stream;
  Dataset block(std::min(stream.window_rows(0), stream.rows()), stream.shape());
  for (std::size_t first = 0; first < stream.rows(); first += block.rows()) {
    context.poll();
    const Range rows = {first, std::min(first + block.rows(), stream.rows())};
    stream.read(rows, block, 0);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const std::uint64_t hash = hash_inputs(block, row, skipped, width);
      const auto set = std::ranges::lower_bound(sets, hash, {}, &EqualRows::hash);
      if (set == sets.end() || set->hash != hash) continue;
      ++set->in_table;
      set->one_target &= block.target(row) == data.target(set->first);
    }
  }
  return sets;
}

/// Multiplies the table's rows by the share that has each of a set's values.
void expect_by_chance(std::span<EqualRows> sets, const Prepared& prepared,
                      std::span<const ColumnCells> columns) {
  const Dataset& data = prepared.data;
  for (EqualRows& set : sets) set.expected = static_cast<float>(prepared.total_rows());
  bool identified = false;
  for (const auto& [source, cells] : columns) {
    Tally rows_with(sets.size());
    std::size_t values = 0;
    for (const EqualRows& set : sets) {
      std::uint32_t& count = rows_with[hash_cells(data.row(set.first), cells)];
      values += count == 0 ? 1 : 0;
      count += set.in_memory;
    }
    // A code and a name that each decide all the inputs are one column, spelled twice.
    const bool category = source->kind == ColumnKind::category;
    if (category && values == sets.size() && std::exchange(identified, true)) continue;
    // Copies must not make their own measurement look common.
    const bool measured = !category && values > most_levels_of_number;
    float most = 0;
    for (EqualRows& set : sets) {
      const std::uint32_t count =
          rows_with[hash_cells(data.row(set.first), cells)] - (measured ? set.in_memory : 0);
      set.expected *= static_cast<float>(count) / static_cast<float>(data.rows());
      most = std::max(most, set.expected);
    }
    if (most < 1e-9F) return;
  }
}

/// The chance that a Poisson count is more than twice its mean.
double chance_of_double(double mean) {
  if (mean > 50) return 0;
  double term = std::exp(-mean);
  double below = 0;
  for (int count = 0; count <= static_cast<int>(2 * mean); ++count) {
    below += term;
    term *= mean / (count + 1);
  }
  return 1 - below;
}

/// For each size from 0 to `most`, the chance that so many random rows have one target.
std::vector<double> chances_of_one_target(const Dataset& data, std::size_t most) {
  std::vector<float> targets(data.rows());
  for (std::size_t row = 0; row < targets.size(); ++row) targets[row] = data.target(row);
  std::ranges::sort(targets);
  std::vector<double> chances(most + 1);
  for (auto run = targets.begin(); run != targets.end();) {
    const auto end = std::upper_bound(run, targets.end(), *run);
    const double share = static_cast<double>(end - run) / static_cast<double>(targets.size());
    double power = share;
    for (std::size_t size = 1; size <= most && power > 1e-15; ++size) {
      chances[size] += power;
      power *= share;
    }
    run = end;
  }
  return chances;
}

/// How many times the table holds a smaller one: the factor that the counts of all rows share.
std::size_t times_repeated(std::span<const EqualRows> sets, const Dataset& data) {
  std::size_t times = 0;
  for (const EqualRows& set : sets) times = std::gcd(times, std::size_t{set.in_table});
  // The cells of a balanced design are all alike, with one size and here one target each.
  const bool balanced = std::ranges::all_of(
      sets, [&](const EqualRows& set) { return set.one_target && set.in_table == times; });
  if (times == 1 || balanced || sets.size() < least_sets_for_a_factor) return 1;
  HashedRows rows(data.rows());
  for (RowIndex row = 0; row < rows.size(); ++row) rows[row] = {hash_with_target(data, row), row};
  for_each_run(std::move(rows), [&](auto run) { times = std::gcd(times, run.size()); });
  return times;
}

/// Whether rows that agree in `columns` do so by their measurements, and not because a category,
/// such as a product's code, names each of the sets.
bool agree_by_measurement(std::span<const ColumnCells> columns, std::size_t measurements,
                          std::size_t sets) {
  return measurements >= least_telling_measurements &&
         std::ranges::none_of(columns, [&](const ColumnCells& column) {
           return column.source->levels.size() > sets / 2;
         });
}

/// Rows are compared in all columns but `stamp`, which may be empty.
std::optional<Repeats> repeats_in(const Prepared& prepared, std::vector<ColumnCells> columns,
                                  std::vector<ColumnCells> measurements, ColumnCells stamp,
                                  Context& context) {
  const auto is_stamp = [&](const ColumnCells& column) { return column.source == stamp.source; };
  std::erase_if(columns, is_stamp);
  std::erase_if(measurements, is_stamp);
  std::vector<EqualRows> sets = count_equal_rows(prepared, stamp.cells, context);
  if (std::ranges::max(sets, {}, &EqualRows::in_table).in_table == 1) return std::nullopt;
  const bool measured = agree_by_measurement(columns, measurements.size(), sets.size());
  const bool stamped = stamp.source != nullptr;
  if (stamped && !measured) return std::nullopt;
  expect_by_chance(sets, prepared, columns);

  const auto total = static_cast<double>(prepared.total_rows());
  const auto in_memory = static_cast<double>(prepared.data.rows());
  double distinct = 0;
  for (const EqualRows& set : sets) distinct += total / in_memory * set.in_memory / set.in_table;
  // More are a common case, without which a model would be of another table. But few different
  // rows that each have one target say no more than a table of one of each.
  const bool redundant = measured && std::ranges::all_of(sets, &EqualRows::one_target);
  const auto most_copies =
      static_cast<std::size_t>(std::min(redundant ? total : distinct / 2, total / 8) + 1e-6);
  const auto is_suspect = [&](const EqualRows& set) {
    return set.in_table <= most_copies && set.in_table - 1 > 2.0 * set.expected;
  };
  std::size_t largest = 0;
  for (const EqualRows& set : sets) {
    if (is_suspect(set)) largest = std::max<std::size_t>(largest, set.in_table);
  }
  const std::vector<double> one_target = chances_of_one_target(prepared.data, largest);

  double suspects = 0;
  double suspects_by_chance = 0;
  double mixed = 0;
  double mixed_by_chance = 0;
  for (const EqualRows& set : sets) {
    suspects_by_chance += set.in_memory * chance_of_double(set.expected);
    if (is_suspect(set)) {
      suspects += set.in_memory;
      mixed += set.one_target ? 0 : 1;
      mixed_by_chance += 1 - one_target[set.in_table];
    }
  }
  // Columns that depend on each other also make equal rows common, but with varying targets.
  // So does a series of observations of one thing, which differ in their time.
  const bool targets_fit =
      stamped ? 10 * mixed <= mixed_by_chance : measured || 3 * mixed <= mixed_by_chance;
  const bool copied = suspects > 2 * suspects_by_chance && targets_fit &&
                      (!prepared.stream || suspects >= least_streamed_share * in_memory);
  std::size_t times = prepared.stream || stamped ? 1 : times_repeated(sets, prepared.data);
  if (times > most_copies) times = 1;
  if (!copied && times == 1) return std::nullopt;
  std::vector<std::uint64_t> independent;
  for (const EqualRows& set : sets) {
    if (set.in_table > 1 && !(copied && is_suspect(set))) independent.push_back(set.hash);
  }
  return Repeats(std::move(independent), times, stamp, prepared.encoding.own_width());
}

}  // namespace

std::optional<std::uint64_t> Repeats::identity(const Dataset& data, std::size_t row) const {
  const std::uint64_t hash = hash_inputs(data, row, stamp_.cells, own_width_);
  if (std::ranges::binary_search(independent_, hash)) return std::nullopt;
  return hash;
}

std::vector<RowIndex> Repeats::originals(const Dataset& data) const {
  std::vector<RowIndex> originals(data.rows());
  std::iota(originals.begin(), originals.end(), 0);
  for (const bool independent : {false, true}) {
    HashedRows rows;
    for (RowIndex row = 0; row < data.rows() && (!independent || times_ > 1); ++row) {
      if (const auto hash = identity(data, row); hash.has_value() != independent)
        rows.emplace_back(hash ? *hash : hash_with_target(data, row), row);
    }
    for_each_run(std::move(rows), [&](auto run) {
      for (std::size_t at = 0; at < run.size(); ++at)
        originals[run[at].second] = run[independent ? at - at % times_ : 0].second;
    });
  }
  return originals;
}

std::optional<Repeats> find_repeats(const Prepared& prepared, Context& context) {
  if (prepared.data.rows() == 0) return std::nullopt;
  const std::vector<ColumnCells> columns = cells_by_column(prepared.encoding);
  const std::vector<ColumnCells> measurements = find_measurements(prepared.data, columns);
  if (const auto stamp = find_stamp(prepared.data, columns, measurements)) {
    if (auto repeats = repeats_in(prepared, columns, measurements, *stamp, context)) return repeats;
  }
  return repeats_in(prepared, columns, measurements, {}, context);
}

}  // namespace sprat::training
