#include "train/loop/differences.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <set>

#include "base/text.h"
#include "options/option.h"
#include "options/spelling.h"

namespace sprat::training {
namespace {

bool is_switch(const std::string& flag) {
  return std::ranges::any_of(options::table(), [&](const options::Option& option) {
    return option.is_switch() && (flag == option.flag || flag == option.negated_flag());
  });
}

using Flags = decltype(store::Checkpoint::flags);
using Clauses = std::vector<std::string>;

Clauses compare(const Flags& saved, const Flags& now) {
  Flags all = saved;
  all.insert(now.begin(), now.end());
  Clauses clauses;
  for (const auto& entry : all) {
    const auto value = [&](const Flags& flags) {
      if (!flags.contains(entry.first)) return tr("not given");
      return is_switch(entry.first) ? tr("given") : printable(flags.at(entry.first));
    };
    if (value(saved) == value(now)) continue;
    clauses.push_back(
        tr("{} was {} and is now {}", printable(entry.first), value(saved), value(now)));
  }
  return clauses;
}

/// The names of the columns in `first` that have no equal in `second`, as `key` sees them.
template <typename Key>
std::vector<std::string> unmatched(const store::TablePrint& first, const store::TablePrint& second,
                                   Key key) {
  std::set<decltype(key(first.target))> known;
  for (const store::TablePrint::Column& column : second.inputs) known.insert(key(column));
  std::vector<std::string> names;
  for (const store::TablePrint::Column& column : first.inputs) {
    if (!known.contains(key(column))) names.push_back(column.name);
  }
  return names;
}

/// Only the plainest difference is given, as it would bring all later ones with it.
Clauses compare(const store::TablePrint& saved, const store::TablePrint& now) {
  if (saved == now) return {};
  const auto by_name = [](const store::TablePrint::Column& column) { return column.name; };
  const auto by_values = [](const store::TablePrint::Column& column) {
    return std::pair(column.name, column.digest);
  };
  if (saved.target.name != now.target.name) {
    return {
        tr("the target was {} and is now {}", quote(saved.target.name), quote(now.target.name))};
  }
  Clauses clauses;
  if (const auto lost = unmatched(saved, now, by_name); !lost.empty())
    clauses.push_back(tr("the data's inputs no longer include {}", quote_list(lost)));
  if (const auto gained = unmatched(now, saved, by_name); !gained.empty())
    clauses.push_back(tr("the data's inputs now include {}", quote_list(gained)));
  if (saved.rows != now.rows) {
    clauses.push_back(
        tr("the data had {} and now has {}", count_of(saved.rows, "row"), grouped(now.rows)));
  }
  if (!clauses.empty()) return clauses;

  if (saved.stream_memory != now.stream_memory) {
    const auto plan = [](const store::TablePrint& table) {
      const auto bytes = static_cast<double>(table.stream_memory);
      return bytes == 0 ? tr("held whole") : tr("streamed within {}", byte_size(bytes));
    };
    return {tr("--memory differs: the table was {} and is now {}", plan(saved), plan(now))};
  }
  std::vector<std::string> changed = unmatched(saved, now, by_values);
  if (saved.target != now.target) changed.push_back(saved.target.name);
  if (!changed.empty()) return {tr("the data has other values in {}", quote_list(changed))};
  if (saved.weights != now.weights) return {tr("the data's rows have other weights")};
  return {saved.inputs != now.inputs ? tr("the data's columns are in another order")
                                     : tr("the data has other values")};
}

/// Whether `saved` could be trained on the rows that `now` was made for.
bool fits(const store::SavedPlan& saved, const store::SavedPlan& now) {
  const Network& ours = now.job.network;
  const Network& theirs = saved.job.network;
  return saved.split == now.split && saved.job.members.size() == now.job.members.size() &&
         (saved.check_every > 0) == (now.check_every > 0) && theirs.inputs() == ours.inputs() &&
         theirs.outputs() == ours.outputs() && theirs.objective->name() == ours.objective->name() &&
         std::ranges::equal(theirs.embeddings(), ours.embeddings());
}

}  // namespace

Clauses differences(const store::Checkpoint& saved, const store::Checkpoint& now) {
  // Flags that are spelled differently but come to the same are no obstacle.
  const bool same = store::same_plan(saved.plan, now.plan);
  if (same && saved.table == now.table && options::same_fixed_values(saved.flags, now.flags))
    return {};

  Clauses clauses = compare(saved.flags, now.flags);
  std::ranges::move(compare(saved.table, now.table), std::back_inserter(clauses));
  // A plan that differs for no such reason is another release's recipe, which is taken over. The
  // windows of a stream are cut for the batches at hand, though.
  const bool same_windows =
      now.table.stream_memory == 0 || saved.plan.job.batch_size == now.plan.job.batch_size;
  if (clauses.empty() && !(fits(saved.plan, now.plan) && same_windows))
    clauses.emplace_back(tr("the rows are divided among the members in another way"));
  return clauses;
}

}  // namespace sprat::training
