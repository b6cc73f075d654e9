#include "train/prepare.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "features/fit.h"
#include "infer/predict.h"
#include "train/prepare/choose_columns.h"
#include "train/prepare/choose_loss.h"
#include "train/prepare/held_out_rows.h"
#include "train/prepare/memory_plan.h"
#include "train/prepare/repeats.h"
#include "train/prepare/training_rows.h"
#include "train/recipe.h"
#include "train/streaming/spill.h"

namespace sprat::training {
namespace {

void note_pooled_levels(const features::Encoding& encoding, const table::Table& table,
                        Context& context) {
  for (const features::Input& input : encoding.inputs) {
    const auto* category = std::get_if<features::Ordinal>(&input.form);
    const table::Column& column = table.columns[input.column];
    if (category == nullptr || (category->common < table::most_common_levels && !column.unlisted))
      continue;
    context.note("pooled",
                 tr("{} has {} categories; all but the commonest {} count as one",
                    quote(column.name), grouped(column.level_count()), grouped(category->common)));
  }
}

void fit_inputs(Prepared& prepared, const Subject& subject, const SurveyOptions& surveying,
                const PrepareOptions& options, std::vector<Warning>& warnings) {
  features::Encoding& encoding = prepared.encoding;
  const features::RowSet& rows = subject.fitted.labelled.rows;
  const std::size_t knots = options.knots.value_or(options.knot_factor * curve_bins(rows.size()));
  features::fit_inputs(encoding, subject.table, rows, {options.plain, options.standardize, knots},
                       subject.pool, warnings);
  if (!options.plain && encoding.rules.surveys_inputs())
    prepared.explained = survey(encoding, subject, surveying);
}

/// An event in no time at all has no rate.
void require_exposure(const features::FittedTarget& fitted, const table::Table& table,
                      std::size_t exposure) {
  table::Cells exposures(table.columns[exposure]);
  table::Cells targets(*fitted.labelled.column);
  for (std::size_t row = 0; row < table.rows; ++row) {
    if (exposures.number(row) != 0 || !(targets.number(row) > 0)) continue;
    fail(tr("{}: the exposure in column {} is 0, but the target is {:g}.", table.place(row),
            quote(table.columns[exposure].name), targets.number(row)),
         tr("Give such rows a small exposure, or remove them."));
  }
}

/// With room for `spare` more.
Dataset encode_all(const TrainingRows& rows, std::size_t spare = 0) {
  Dataset data = Dataset::uninitialized(rows.rows().size() + spare, rows.shape());
  data.set_rows(rows.rows().size());
  std::size_t done = 0;
  rows.rows().for_each_block(std::size_t{1} << 16, [&](std::span<const std::uint32_t> some) {
    rows.encode(some, data, done);
    done += some.size();
  });
  return data;
}

std::vector<std::uint32_t> as_list(const features::RowSet& rows) {
  std::vector<std::uint32_t> list;
  list.reserve(rows.size());
  for (const std::uint32_t row : rows) list.push_back(row);
  return list;
}

void adopt(Spilled spilled, Prepared& prepared) {
  prepared.data = std::move(spilled.sample);
  prepared.stream = std::move(spilled.stream);
  prepared.reserved = spilled.reserved;
  prepared.digest = spilled.digest;
}

/// In memory, or with a plan on disk.
void store_rows(const TrainingRows& rows, const std::optional<SpillPlan>& plan, Prepared& prepared,
                Context& context, std::size_t spare = 0) {
  if (!plan) {
    prepared.data = encode_all(rows, spare);
    return;
  }
  context.note("memory", tr("{} of encoded rows do not fit in {}, so they are streamed from disk",
                            byte_size(static_cast<double>(rows.rows().size() * rows.row_bytes())),
                            byte_size(static_cast<double>(context.memory_budget()))));
  adopt(spill(rows, *plan, context), prepared);
}

/// A stream is written again, so that the rows which it leaves out take their copies with them.
void keep_copies_together(const TrainingRows& rows, std::optional<SpillPlan> plan,
                          Prepared& prepared, Context& context) {
  const std::optional<Repeats> repeats = find_repeats(prepared, context);
  if (!repeats) return;
  if (plan) {
    adopt({}, prepared);
    plan->repeats = &*repeats;
    adopt(spill(rows, *plan, context), prepared);
  }
  prepared.keys.originals = repeats->originals(prepared.data);
  const features::SourceColumn* stamp = repeats->stamp();
  context.note("repeats",
               tr("{} an earlier one{}; no row is scored by a network that trained on its copy",
                  plan ? tr("some rows repeat")
                       : count_of(prepared.keys.copies(), "row repeats", "rows repeat"),
                  stamp != nullptr ? tr(", but for {}", quote(stamp->name)) : ""));
}

}  // namespace

Prepared prepare(const table::Data& source, const PrepareOptions& options, Context& context) {
  const std::optional<Task> task = requested_task(options.columns);
  std::unique_ptr<table::Reader> reader =
      source.open(options.read, context.pool(), nullptr, context.budget());
  const Roles roles = assign_roles(*reader, options.columns, context);
  table::Table table = read_table(*reader, roles, task, options.plain);
  context.note("data", tr("{}: {}, {}, {}", table.name, count_of(table.rows, "row"),
                          count_of(table.columns.size(), "column"),
                          reader->layout().has_header ? tr("with a header") : tr("no header")));
  context.warn(table.warnings);
  context.poll();
  if (table.rows == 0) {
    fail(table.in_memory ? tr("{}: there are no rows.", table.name)
                         : tr("{}: there are no rows below the header.", table.name));
  }

  std::vector<Warning> warnings;
  const RowWeights weights(table, roles.weight, source.weights(), roles.exposure);
  features::TargetOptions of_target = {.task = task,
                                       .positive = options.columns.positive,
                                       .decimal = options.read.decimal,
                                       .standardise = !options.plain};
  if (weights.are_given() && !options.plain)
    of_target.has_weight = [&](std::size_t row) { return weights(row) != 0; };
  features::FittedTarget fitted =
      features::fit_target(*reader, table, roles.target, of_target, warnings);
  context.note("task", fitted.explanation);
  if (roles.exposure) require_exposure(fitted, table, *roles.exposure);
  set_metric(fitted, table, options.columns, context);
  fitted.target = fitted.target.with_threshold(options.threshold);
  choose_loss(fitted, table, options.columns, options.plain, context);
  if (fitted.target.task == Task::regression && !options.plain)
    scale_for_loss(fitted, table, roles.exposure);
  if (fitted.weightless > 0) {
    context.note("weights", tr("left out {} of {} 0", count_of(fitted.weightless, "row"),
                               roles.exposure ? tr("weight or exposure") : tr("weight")));
  }
  const features::RowSet judged =
      table.rules.heeds_only_used_rows() ? fitted.labelled.rows : features::RowSet(table.rows);
  if (!options.plain) read_keys_as_categories(*reader, table, roles, judged, context);
  Prepared prepared = {table.name,
                       choose_columns(*reader, table, roles, judged, options.plain, context),
                       fitted.target};
  features::Encoding& encoding = prepared.encoding;
  encoding.missing = options.read.missing;
  encoding.rules = table.rules;
  encoding.had_captions = reader->layout().has_captions;
  if (roles.group || roles.time)
    prepared.keys = read_row_keys(*reader, table, roles.group, roles.time,
                                  as_list(fitted.labelled.rows), context.budget());
  features::Encoding unfitted = options.folds ? encoding : features::Encoding();
  SurveyOptions surveying = survey_options(encoding, table, roles);
  if (!options.plain) surveying.memory = context.memory_budget();
  fit_inputs(prepared, {table, fitted, prepared.keys, context.pool()}, surveying, options,
             warnings);
  note_columns(encoding, table, roles, options.plain, context);
  note_pooled_levels(encoding, table, context);
  context.warn(warnings);
  if (encoding.width() == 0)
    fail(tr("{}: the rows that have a target have no other values.", table.name));
  if (options.finds_leaks)
    context.warn(features::find_leaks(encoding, table, fitted.target.task, fitted.labelled));

  const TrainingRows rows({encoding, table}, fitted, weights, options.columns, context.pool());
  const std::optional<SpillPlan> plan = plan_memory(table, rows, fitted.target, options, context);
  reader.reset();
  if (options.columns.metric) prepared.target.class_weights = rows.class_weights();
  std::optional<ValidationReader> validation;
  if (options.validation) validation.emplace(options, prepared, roles.weight, context);
  store_rows(rows, plan, prepared, context, validation ? validation->rows() : 0);
  // A checkpoint of the first release goes on with the splits and the start that it had.
  if (encoding.rules.guards_splits()) {
    // A class with fewer rows than there are folds cannot have its share of each.
    const bool rare_classes = !plan && prepared.data.rows() < 8 * prepared.target.labels.size();
    prepared.skewed_splits = prepared.keys.has_groups_or_times() || rare_classes;
    if (!(options.plain || validation) || options.folds)
      keep_copies_together(rows, plan, prepared, context);
  }
  if (validation) {
    std::move(*validation).append_to(prepared, rows, context);
  } else if (roles.exposure && !options.plain) {
    prepared.exposures = exposures_of(rows, prepared);
  }
  context.poll();
  if (options.folds) {
    features::TargetValues labelled = fitted.labelled.values_of(as_list(rows.rows()));
    prepared.origin = std::make_unique<const Origin>(
        Origin{std::move(table), std::move(labelled), std::move(fitted), roles.weight,
               source.weights(), options, std::move(unfitted), std::move(surveying)});
  }
  return prepared;
}

Prepared prepare_like(const table::Data& source, const ModelData& like,
                      const PrepareOptions& options, Context& context) {
  const auto [table, places] = infer::read_for(like, source, options.read, true, context);
  std::vector<Warning> warnings;
  const bool numbers = like.encoding.columns[like.target.column].kind == ColumnKind::number;
  const features::FittedTarget fitted = {
      like.target,
      features::read_target(like.target, table, *places[like.target.column], warnings, numbers)};
  context.warn(warnings);
  const features::Encoder encoder(like.encoding, table, places);
  context.warn(encoder.surprises());
  const RowWeights weights(table, std::nullopt, source.weights(),
                           like.encoding.exposure ? places[*like.encoding.exposure] : std::nullopt);
  const TrainingRows rows(encoder, fitted, weights, options.columns, context.pool());
  Prepared prepared = {table.name, like.encoding, like.target};
  store_rows(rows, plan_memory(table, rows, like.target, options, context), prepared, context);
  return prepared;
}

Prepared prepare_fold(const Prepared& whole, std::span<const RowIndex> rows, Context& context) {
  const Origin& origin = *whole.origin;
  const PrepareOptions& options = origin.options;
  std::vector<std::uint32_t> table_rows(rows.size());
  std::ranges::transform(rows, table_rows.begin(),
                         [&](RowIndex row) { return origin.labelled.rows[row]; });
  features::FittedTarget fitted = origin.fitted;
  fitted.labelled.rows = features::RowSet::of(table_rows);
  if (fitted.target.task == Task::regression && !options.plain)
    scale_for_loss(fitted, origin.table, whole.encoding.exposure);

  Prepared fold = {whole.name, origin.unfitted, fitted.target};
  fold.keys = whole.keys.of(rows);
  std::vector<Warning> unheard;
  fit_inputs(fold, {origin.table, fitted, fold.keys, context.pool()}, origin.surveying, options,
             unheard);
  if (fold.encoding.width() == 0)
    fail(tr("{}: the rows of one fold have no values besides the target.", whole.name));
  const RowWeights weights(origin.table, origin.weight_column, origin.given_weights,
                           whole.encoding.exposure);
  const TrainingRows own({fold.encoding, origin.table}, fitted, weights, options.columns,
                         context.pool());
  if (options.columns.metric) fold.target.class_weights = own.class_weights();
  fold.data = encode_all(own);
  fold.skewed_splits = whole.skewed_splits;
  return fold;
}

}  // namespace sprat::training
