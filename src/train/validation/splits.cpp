#include "train/splits.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <map>
#include <numeric>
#include <utility>

#include "base/error.h"
#include "base/function_ref.h"
#include "base/text.h"

namespace sprat::training {
namespace {

constexpr double never = std::numeric_limits<double>::infinity();

std::size_t group_bound(const RowKeys& keys) {
  return keys.groups.empty() ? 0 : std::size_t{std::ranges::max(keys.groups)} + 1;
}

std::size_t count_groups(const RowKeys& keys) {
  std::vector<bool> seen(group_bound(keys));
  for (const std::uint32_t group : keys.groups) seen[group] = true;
  return static_cast<std::size_t>(std::count(seen.begin(), seen.end(), true));
}

/// Each row's fold, with no fold empty. Groups are taken largest first, and each joins the fold
/// that has least of its classes so far. For regression, that is the one with the fewest rows.
std::vector<std::uint16_t> deal_groups(const Population& rows, std::size_t folds, Random& random) {
  const std::vector<std::uint32_t>& groups = rows.keys.groups;
  const auto class_of = [&](std::size_t row) {
    return rows.task == Task::regression ? 0 : static_cast<std::size_t>(rows.data.target(row));
  };
  std::vector<std::vector<RowIndex>> rows_of(group_bound(rows.keys));
  std::vector<double> totals;
  for (RowIndex row = 0; row < groups.size(); ++row) {
    rows_of[groups[row]].push_back(row);
    totals.resize(std::max(totals.size(), class_of(row) + 1));
    ++totals[class_of(row)];
  }
  std::erase_if(rows_of, [](const auto& group) { return group.empty(); });
  std::ranges::sort(rows_of, {}, [](const auto& group) { return group[0]; });
  random.shuffle(std::span(rows_of));
  std::ranges::stable_sort(rows_of, std::greater(), [](const auto& group) { return group.size(); });

  std::vector<double> held(totals.size() * folds);  // By class, then by fold.
  std::vector<std::size_t> sizes(folds);
  std::vector<std::uint16_t> fold_of(groups.size());
  for (const std::vector<RowIndex>& group : rows_of) {
    std::map<std::size_t, double> counts;
    for (const RowIndex row : group) ++counts[class_of(row)];
    // By how much the sum of the squares of the fold's shares of the classes would rise.
    const auto cost = [&](std::size_t fold) {
      double rise = 0;
      for (const auto& [label, count] : counts)
        rise += count * held[label * folds + fold] / (totals[label] * totals[label]);
      return std::pair(rise, sizes[fold]);
    };
    std::size_t best = 0;
    for (std::size_t fold = 1; fold < folds; ++fold) best = cost(fold) < cost(best) ? fold : best;
    for (const auto& [label, count] : counts) held[label * folds + best] += count;
    sizes[best] += group.size();
    for (const RowIndex row : group) fold_of[row] = static_cast<std::uint16_t>(best);
  }
  return fold_of;
}

/// A place where the rows, in order of time, can be cut without parting equal times.
struct Cut {
  std::size_t rows_before;
  double time;  ///< The first after it.
};

std::vector<Cut> possible_cuts(std::vector<double> times) {
  std::ranges::sort(times);
  std::vector<Cut> cuts;
  for (std::size_t at = 1; at < times.size(); ++at) {
    if (times[at - 1] < times[at]) cuts.push_back({at, times[at]});
  }
  return cuts;
}

std::size_t nearest_cut(std::span<const Cut> cuts, std::size_t rows_before) {
  auto after = std::ranges::lower_bound(cuts, rows_before, {}, &Cut::rows_before);
  if (after == cuts.end() || (after != cuts.begin() && rows_before - after[-1].rows_before <=
                                                           after->rows_before - rows_before))
    --after;
  return static_cast<std::size_t>(after - cuts.begin());
}

Split split_at_fold(std::span<const std::uint16_t> fold_of, std::size_t fold) {
  Split split;
  for (RowIndex row = 0; row < fold_of.size(); ++row)
    (fold_of[row] == fold ? split.scored : split.train).push_back(row);
  return split;
}

/// Trains before `start`, and scores from there until `end`. A group that has rows on both sides
/// keeps the scored ones if it was dealt to `fold`, and otherwise the earlier ones.
Split split_in_time(const RowKeys& keys, double start, double end,
                    std::span<const std::uint16_t> fold_of, std::size_t fold) {
  Split split;
  for (RowIndex row = 0; row < keys.times.size(); ++row) {
    if (keys.times[row] < end)
      (keys.times[row] < start ? split.train : split.scored).push_back(row);
  }
  if (keys.groups.empty()) return split;
  const auto groups_in = [&](const std::vector<RowIndex>& rows) {
    std::vector<bool> present(group_bound(keys));
    for (const RowIndex row : rows) present[keys.groups[row]] = true;
    return present;
  };
  const std::vector<bool> earlier = groups_in(split.train);
  const std::vector<bool> later = groups_in(split.scored);
  std::erase_if(split.train,
                [&](RowIndex row) { return later[keys.groups[row]] && fold_of[row] == fold; });
  std::erase_if(split.scored,
                [&](RowIndex row) { return earlier[keys.groups[row]] && fold_of[row] != fold; });
  return split;
}

bool is_usable(const Split& split) { return !split.train.empty() && !split.scored.empty(); }

/// Groups and times may put a row's copies on both sides. They then leave the training side, until
/// that would lose half of its rows; the rest leave the scored side.
Split separate_copies(Split split, const RowKeys& keys) {
  if (keys.originals.empty() || !keys.has_groups_or_times()) return split;
  std::vector<std::uint32_t> in_training(keys.originals.size());
  for (const RowIndex row : split.train) ++in_training[keys.originals[row]];
  std::size_t spare = split.train.size() / 2;
  for (const RowIndex row : split.scored) {
    std::uint32_t& count = in_training[keys.originals[row]];
    if (count <= spare) spare -= std::exchange(count, 0);
  }
  Split apart = split;
  std::erase_if(apart.train, [&](RowIndex row) { return in_training[keys.originals[row]] == 0; });
  std::erase_if(apart.scored, [&](RowIndex row) { return in_training[keys.originals[row]] > 0; });
  return is_usable(apart) ? apart : split;
}

[[noreturn]] void fail_entangled(const Population& rows) {
  fail(tr("{}: the groups in column {} are too few, or last too long in column {}, to "
          "train on the past of some and score the future of others.",
          rows.name, quote(rows.keys.group_column), quote(rows.keys.time_column)),
       tr("Leave out --group-column if the model will be used on the same groups, or use a smaller "
          "--cv."));
}

/// Splits that score the rows from `start` on: one, or with groups up to `folds`.
std::vector<Split> latest_splits(const Population& rows, double start, std::size_t folds,
                                 Random& random) {
  if (rows.keys.groups.empty()) return {split_in_time(rows.keys, start, never, {}, 0)};
  const std::vector<std::uint16_t> fold_of = deal_groups(rows, folds, random);
  std::vector<Split> splits;
  for (std::size_t fold = 0; fold < folds; ++fold) {
    Split split = split_in_time(rows.keys, start, never, fold_of, fold);
    if (is_usable(split)) splits.push_back(std::move(split));
  }
  if (splits.empty()) fail_entangled(rows);
  return splits;
}

std::vector<Split> splits_by_keys(const Population& rows, std::size_t parts, Random& random) {
  const std::size_t count = rows.data.rows();
  const std::size_t groups = count_groups(rows.keys);
  if (groups == 1) {
    fail(tr("{}: the rows to train on have one group in column {}, so none can be held "
            "out to validate on.",
            rows.name, quote(rows.keys.group_column)),
         tr("Give more groups, or use --plain, which holds nothing out."));
  }
  const std::size_t folds = std::min(parts, groups > 0 ? groups : count - rows.keys.copies());
  // Rows that all have one time have no past and no future.
  if (const std::vector<Cut> cuts = possible_cuts(rows.keys.times); !cuts.empty())
    return latest_splits(rows, cuts[nearest_cut(cuts, count - count / parts)].time, folds, random);

  const std::vector<std::uint16_t> fold_of =
      groups > 0 ? deal_groups(rows, folds, random)
                 : deal_folds(rows.data, rows.task, rows.keys, folds, random);
  std::vector<Split> splits;
  splits.reserve(folds);
  for (std::size_t fold = 0; fold < folds; ++fold) splits.push_back(split_at_fold(fold_of, fold));
  // An epoch is counted by the first member's rows, so it should not be the one without a giant.
  std::ranges::stable_sort(splits, {}, [](const Split& split) { return split.scored.size(); });
  return splits;
}

std::vector<Split> inner_splits(const Population& rows, std::size_t parts, Random& random) {
  std::vector<Split> splits = splits_by_keys(rows, parts, random);
  for (Split& split : splits) split = separate_copies(std::move(split), rows.keys);
  return splits;
}

}  // namespace

std::vector<RowIndex> rows_other_than(std::span<const RowIndex> some, const Dataset& data) {
  std::vector<bool> taken(data.rows());
  for (const RowIndex row : some) taken[row] = true;
  std::vector<RowIndex> others;
  for (RowIndex row = 0; row < taken.size(); ++row) {
    if (!taken[row]) others.push_back(row);
  }
  return others;
}

std::vector<std::uint16_t> deal_folds(const Dataset& data, Task task, const RowKeys& keys,
                                      std::size_t folds, Random& random) {
  std::vector<std::pair<float, RowIndex>> order;
  order.reserve(data.rows());
  for (RowIndex row = 0; row < data.rows(); ++row) {
    if (!keys.is_copy(row)) order.emplace_back(data.target(row), row);
  }
  random.shuffle(std::span(order));
  std::ranges::stable_sort(order, {}, &std::pair<float, RowIndex>::first);

  std::vector<std::uint16_t> hands(folds);
  std::iota(hands.begin(), hands.end(), std::uint16_t{0});
  std::vector<std::uint16_t> fold_of(data.rows());
  for (std::size_t at = 0; at < order.size(); ++at) {
    // Classes are dealt in strict rotation, so that even a class of two is split.
    if (task == Task::regression && at % folds == 0) random.shuffle(std::span(hands));
    fold_of[order[at].second] = hands[at % folds];
  }
  for (RowIndex row = 0; row < keys.originals.size(); ++row)
    fold_of[row] = fold_of[keys.originals[row]];
  return fold_of;
}

Folds::Folds(const Population& rows, std::size_t count, std::uint64_t seed)
    : keys_(rows.keys), count_(count) {
  const auto require = [&](std::size_t needed, std::size_t found,
                           FunctionRef<std::string(std::size_t)> counted,
                           const std::string& column) {
    if (found >= needed) return;
    fail(column.empty() ? tr("{}: --cv {} needs at least {}, but it has {}.", rows.name, count,
                             counted(needed), grouped(found))
                        : tr("{}: --cv {} needs at least {}, but column {} has {}.", rows.name,
                             count, counted(needed), quote(column), grouped(found)),
         found + count >= needed + 2 ? tr("Use --cv {} or fewer.", found + count - needed) : "");
  };
  Random random(seed);
  if (!keys_.groups.empty()) {
    require(
        count, count_groups(keys_), [](std::size_t n) { return count_of(n, "group"); },
        keys_.group_column);
    fold_of_ = deal_groups(rows, count, random);
  } else if (keys_.times.empty()) {
    const std::size_t copies = keys_.copies();
    require(count, rows.data.rows() - copies,
            [&](std::size_t n) {
              return copies > 0 ? count_of(n, "different row") : count_of(n, "row");
            },
            {});
    fold_of_ = deal_folds(rows.data, rows.task, keys_, count, random);
  }
  if (keys_.times.empty()) return;

  // Blocks of equal size that end with the last row. What is left over joins the first training.
  const std::vector<Cut> cuts = possible_cuts(keys_.times);
  require(
      count + 1, cuts.size() + 1, [](std::size_t n) { return count_of(n, "different time"); },
      keys_.time_column);
  const std::size_t block = keys_.times.size() / (count + 1);
  std::size_t first = 0;
  for (std::size_t left = count; left > 0; --left) {
    const auto choices = std::span(cuts).subspan(first, cuts.size() - first - (left - 1));
    first += nearest_cut(choices, keys_.times.size() - left * block);
    starts_.push_back(cuts[first++].time);
  }
  starts_.push_back(never);
  for (std::size_t fold = 0; fold < count && !keys_.groups.empty(); ++fold) {
    if (!is_usable((*this)[fold])) fail_entangled(rows);
  }
}

Split Folds::operator[](std::size_t fold) const {
  return separate_copies(
      starts_.empty() ? split_at_fold(fold_of_, fold)
                      : split_in_time(keys_, starts_[fold], starts_[fold + 1], fold_of_, fold),
      keys_);
}

std::vector<Split> split_rows(const Population& rows, std::span<const RowIndex> among,
                              std::size_t parts, std::uint64_t seed) {
  Dataset targets(among.size(), 0);
  for (std::size_t at = 0; at < among.size(); ++at)
    targets.target(at) = rows.data.target(among[at]);
  Random random(seed);
  std::vector<Split> splits =
      inner_splits({rows.name, targets, rows.task, rows.keys.of(among)}, parts, random);
  for (Split& split : splits) {
    for (RowIndex& row : split.train) row = among[row];
    for (RowIndex& row : split.scored) row = among[row];
  }
  return splits;
}

std::vector<Member> keyed_members(const Population& rows, std::size_t members, std::size_t folds,
                                  std::uint64_t seed) {
  const std::vector<double>& times = rows.keys.times;
  const bool timed = std::ranges::adjacent_find(times, std::not_equal_to()) != times.end();
  Random random(seed);
  std::vector<Member> result;
  const std::size_t validating = timed ? (members + 1) / 2 : members;
  while (result.size() < validating) {
    for (Split& split : inner_splits(rows, std::min(folds, rows.data.rows()), random)) {
      if (result.size() < validating)
        result.push_back({.rows = std::move(split.train), .held_out = std::move(split.scored)});
    }
  }
  std::vector<RowIndex> all(rows.data.rows());
  std::iota(all.begin(), all.end(), 0);
  result.resize(members, {.rows = all});
  for (std::size_t index = 0; index < members; ++index)
    result[index].seed = derive_seed(seed, index);
  return result;
}

}  // namespace sprat::training
