#include "train/prepare/memory_plan.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace sprat::training {
namespace {

constexpr std::size_t fewest_sample_rows = 64;
/// More would make validation slower and no surer.
constexpr std::size_t most_sample_rows = std::size_t{1} << 20;

/// What training keeps for each row in memory, besides the row: its place in each member's list
/// and in a linear model's, its fold, and the latest and the best outputs for it.
double bookkeeping_bytes(const features::Target& target, const PrepareOptions& options) {
  if (options.plain)
    return static_cast<double>(sizeof(RowIndex) * (options.members.value_or(1) + 1));
  const auto members = static_cast<double>(std::max<std::size_t>(options.members.value_or(8), 8));
  return 16 + members * (10 + 1.5 * static_cast<double>(target.width()));
}

/// An eighth, as each member of a bag holds out, until that is 20,000 rows; from 640,000 rows on,
/// a thirty-second.
std::size_t rows_to_reserve(std::size_t rows) {
  return std::max(rows / 32, std::min<std::size_t>(rows / 8, 20000));
}

const char* flag_that_needs_all_rows(const PrepareOptions& options) {
  if (options.folds) return options.out_of_fold ? "--out-of-fold" : "--cv";
  if (options.columns.group_column) return "--group-column";
  return options.columns.time_column ? "--time-column" : nullptr;
}

}  // namespace

std::optional<SpillPlan> plan_memory(const table::Table& table, const TrainingRows& rows,
                                     const features::Target& target, const PrepareOptions& options,
                                     Context& context) {
  const std::size_t total = rows.rows().size();
  const auto count = static_cast<double>(total);
  const auto row_bytes = static_cast<double>(rows.row_bytes());
  const double beside = bookkeeping_bytes(target, options) * (options.folds ? 2 : 1);
  const char* flag = flag_that_needs_all_rows(options);

  // The table goes before training starts. Cross-validation keeps it, and a fold's rows and plan
  // too.
  const double held = options.folds ? count * (2 * row_bytes + 16) + table::bytes_held(table)
                                    : count * (row_bytes + (flag != nullptr ? 16 : 0));
  const double needed =
      held + std::max(options.folds ? 0 : table::bytes_held(table), count * beside);
  // --memory may allow more than the machine has, and so may the checkpoint of a larger one.
  const auto hold = [&](double in_all, double bytes_to_come) {
    require_spare_memory(bytes_to_come,
                         tr("{}: {} of {}", table.name, count_of(total, "row"),
                            count_of(rows.shape().inputs, "input")),
                         tr("Give a --memory that the machine has, so that they are streamed, or "
                            "leave out columns with --ignore."));
    context.hold_memory(in_all);
  };
  if (context.budget().holds(needed, table::part::rows)) {
    hold(held, count * row_bytes);
    return std::nullopt;
  }

  const auto memory = static_cast<double>(context.memory_budget());
  const auto sample =
      std::min({static_cast<std::size_t>(table::part::sample * memory / (row_bytes + beside)),
                total, most_sample_rows});
  if (flag != nullptr || sample < fewest_sample_rows) {
    const double least = (row_bytes + beside) * fewest_sample_rows / table::part::sample;
    fail(tr("{}: {} of {} would need {} of memory{}, but {} {}.", table.name,
            count_of(total, "row"), count_of(rows.shape().inputs, "input"),
            byte_size(flag != nullptr || total < fewest_sample_rows
                          ? needed / table::part::rows
                          : std::min(least, needed / table::part::rows)),
            flag != nullptr ? tr(", since {} holds them all at once", flag) : "",
            options.memory_given ? tr("--memory allows") : tr("the default --memory is"),
            byte_size(memory)),
         tr("Allow more --memory, or leave out columns with --ignore."));
  }
  const double sample_bytes = static_cast<double>(sample) * row_bytes;
  hold(sample_bytes + table::part::windows * memory, sample_bytes);
  return SpillPlan{
      sample, options.plain || options.validation ? 0 : std::min(sample, rows_to_reserve(total)),
      options.shuffle, options.seed, options.digest};
}

}  // namespace sprat::training
