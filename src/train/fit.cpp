#include "train/fit.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "model/first_layer.h"
#include "options/validate.h"
#include "sprat/names.h"
#include "train/bag.h"
#include "train/decisions.h"
#include "train/loop.h"
#include "train/loop/checkpoints.h"
#include "train/recipe.h"
#include "train/trends.h"
#include "train/validation/cross_validation.h"
#include "train/validation/out_of_fold.h"

namespace sprat::training {
namespace {

constexpr std::size_t usual_folds = 5;

/// A model's loss or error beside that of a constant, fitted and scored on the same rows.
struct Comparison {
  double model;
  double constant;
};

void note_plan(const Plan& plan, Context& context) {
  const Job& job = plan.job;
  const std::size_t members = job.members.size();
  context.note("network",
               tr("{} {}, {}{}", fmt::join(job.network.chain().widths, "-"),
                  name_of(job.network.chain().activation),
                  count_of(static_cast<std::uint64_t>(job.network.parameter_count()), "weight"),
                  members > 1 ? tr(" in each of {} members", members) : ""));
  context.note("steps",
               tr("{} in {}: batches of {}, {} at {:.3g}, {}", grouped(plan.steps),
                  count_of(plan.steps / plan.steps_per_epoch(), "epoch"), grouped(job.batch_size),
                  name_of(job.rule.optimizer), plan.rate, name_of(plan.schedule)));
}

/// A plain model holds nothing out, so it is judged on (a spread of) its own rows.
Comparison compare_on_training_rows(const Plan& plan, const Trained& trained, const Dataset& data,
                                    Context& context) {
  std::vector<RowIndex> rows(std::min<std::size_t>(data.rows(), 20000));
  for (std::size_t i = 0; i < rows.size(); ++i)
    rows[i] = static_cast<RowIndex>(i * data.rows() / rows.size());
  const Network& network = plan.job.network;
  const Outputs outputs = context.backend()
                              .predictor(network, std::span(trained.members).first(1))
                              ->predict(data, {rows})[0];
  return {network.objective->total_loss(outputs, data, rows).mean(),
          network.objective->baseline_loss(network.outputs(), data, rows, rows).mean()};
}

Comparison compare_out_of_fold(Measure measure, const Plan& plan, const Trained& trained,
                               const Dataset& data, double logit_scale) {
  const Objective& objective = *plan.job.network.objective;
  const std::size_t outputs = plan.job.network.outputs();
  WeightedMean constant;
  for (const Member& member : plan.job.members) {
    const std::vector<RowIndex> rows = baseline_rows(plan, member, data);
    constant.add(measure == Measure::loss
                     ? objective.baseline_loss(outputs, data, rows, member.held_out)
                     : objective.baseline_error(outputs, data, rows, member.held_out));
  }
  return {held_out_mean(measure, plan.job, data, trained.held_out, logit_scale), constant.mean()};
}

double linear_error(const Prepared& prepared, const Plan& plan, std::optional<double> time_limit,
                    Context& context) {
  const Plan linear = linear_plan(prepared, plan);
  LoopSettings settings = {.silent = true};
  if (time_limit) settings.deadline = context.seconds() + (*time_limit - context.seconds()) / 8;
  const Trained trained = run_plan(linear, prepared.data, settings, context);
  return held_out_mean(Measure::error, linear.job, prepared.data, trained.held_out,
                       calibrate(linear.job, prepared.data, trained.held_out));
}

std::string advice(const Plan& plan, const Trained& trained, bool plain) {
  if (trained.interrupted) return tr("Let it train for longer.");
  if (trained.steps < plan.steps && !trained.stopped_early)
    return tr("Allow a longer --time-limit.");
  if (!plain)
    return tr(
        "The columns may say little about the target: check --target, and look for wild values "
        "in it.");
  if (plan.job.rule.optimizer == Optimizer::sgd) {
    return tr("Try --optimizer adam or more --epochs, or give no flags and let sprat choose.");
  }
  return tr(
      "Try another --lr or more --epochs, or leave out --plain so that the columns are scaled.");
}

void judge(const Comparison& losses, const Plan& plan, const Trained& trained, bool plain,
           Context& context) {
  if (!std::isfinite(losses.model) ||
      losses.model > 10 * std::max(trained.first_loss, losses.constant) + 1e-9) {
    fail_diverged(plan,
                  tr("the loss went from {:.4g} to {:.4g}", trained.first_loss, losses.model));
  }
  if (losses.model <= 0.98 * losses.constant) return;
  context.warn({"no_better_than_baseline",
                tr("the model has learned next to nothing: its loss is {:.4g}, and always "
                   "predicting {} gives {:.4g}. {}",
                   losses.model, translated(plan.job.network.objective->traits().baseline),
                   losses.constant, advice(plan, trained, plain))});
}

void warn_interrupted(const Plan& plan, const Trained& trained, const std::string& how_to_finish,
                      Context& context) {
  context.warn(
      {"interrupted", tr("interrupted after {} of {}. The model has {} so far.{}{}",
                         grouped(trained.steps), count_of(plan.steps, "step"),
                         plan.check_every > 0 ? tr("the best weights") : tr("the latest weights"),
                         how_to_finish.empty() ? "" : " ", how_to_finish)});
}

/// The threshold or the intervals, and the scores that only the finished model can give.
void decide(ModelData& model, const Plan& plan, const Trained& trained, Prepared& prepared,
            TrainReport& report, Context& context) {
  const ValidationShown shown(prepared);
  infer::HeldOut held_out;
  if (prepared.validation) {
    held_out = predict_validation(model, prepared, context);
    // Otherwise it would not compare with the baselines.
    if (!model.encoding.exposure && model.target.class_weights.empty())
      report.validation->model =
          infer::scores_of(held_out, model.target).at(report.validation->metric);
  } else if (needs_held_out(model.target)) {
    held_out = held_out_of(plan.job, prepared.data, trained.held_out, model.bags[0].logit_scale,
                           model.target);
  }
  fit_decisions(model, held_out, prepared, context);
  report.aim = metric_score(held_out, model.target);
}

}  // namespace

PrepareOptions prepare_options(const TrainOptions& options, const table::Data* validation) {
  return {.read = options.read,
          .columns = static_cast<const ColumnOptions&>(options),
          .threshold = options.threshold,
          .validation = validation != nullptr ? std::optional(*validation)
                                              : std::optional<table::Data>(options.validation),
          .plain = options.plain,
          .knots = options.knots,
          .members = options.members,
          .folds = options.cv || options.out_of_fold,
          .out_of_fold = !options.cv && options.out_of_fold,
          .memory_given = options.memory.has_value(),
          .shuffle = options.shuffle,
          .seed = options.seed,
          .digest = options.checkpoint || options.resume};
}

Fitted fit(const table::Data& source, const TrainOptions& options, Context& context,
           const table::Data* validation) {
  options::validate(options);
  if (options.out_of_fold && source.opens_once()) {
    fail_usage(
        tr("--out-of-fold reads the table twice, and {} can be read only once.", source.name()),
        tr("Save it as a file first."));
  }
  Checkpoints checkpoints(options, options::checkpoint_flags(options), context);
  const std::optional<double> deadline = checkpoints.deadline(options.time_limit);
  PrepareOptions preparation = prepare_options(options, validation);
  preparation.read.rules = checkpoints.reading_rules(options.read.rules);
  Prepared prepared = prepare(source, preparation, context);
  const Dataset& data = prepared.data;
  Plan plan = make_plan(prepared, checkpoints.with_saved_sizes(options), context);
  {
    const ValidationShown shown(prepared);
    checkpoints.match(prepared, plan);
  }
  note_plan(plan, context);
  std::optional<CrossValidation> cv;
  std::optional<Predictions> out_of_fold;
  if (preparation.folds) {
    std::optional<OutOfFoldRows> rows;
    if (options.out_of_fold) rows.emplace(source, prepared, options, options.out_of_fold_with);
    Predictions held_out;
    cv = cross_validate(prepared, options.cv.value_or(usual_folds), options, deadline,
                        rows ? &held_out : nullptr, context);
    if (rows) out_of_fold = std::move(*rows).arrange(held_out);
  }
  std::optional<ValidationShown> shown(prepared);
  const Objective& objective = *plan.job.network.objective;
  const double loss_unit = objective.loss_unit(prepared.target.spread);
  const double linear = checkpoints.linear_loss([&] {
    return options.plain ? 0
                         : linear_error(prepared, plan, options.time_limit, context) * loss_unit;
  });
  choose_device(plan, data, context, options.time_limit);
  Trained trained = run_plan(plan, data,
                             {.deadline = deadline,
                              .loss_unit = loss_unit,
                              .keep_best_on_stop = options.keep_best_on_stop,
                              .checkpoints = &checkpoints},
                             context);

  const double logit_scale = options.plain ? 1 : calibrate(plan.job, data, trained.held_out);
  Comparison losses = options.plain
                          ? compare_on_training_rows(plan, trained, data, context)
                          : compare_out_of_fold(Measure::loss, plan, trained, data, logit_scale);
  losses = {losses.model * loss_unit, losses.constant * loss_unit};
  judge(losses, plan, trained, options.plain, context);
  if (trained.interrupted) warn_interrupted(plan, trained, checkpoints.advice(), context);

  TrainReport report = {prepared.total_rows(),
                        prepared.target.task,
                        trained.steps,
                        trained.members.size(),
                        trained.final_loss,
                        trained.seconds,
                        context.backend().device(),
                        trained.threads,
                        std::nullopt,
                        context.warnings(),
                        context.backend().counters()};
  report.interrupted = trained.interrupted;
  report.cv = std::move(cv);
  report.out_of_fold = std::move(out_of_fold);
  if (!options.plain) {
    const Comparison errors = compare_out_of_fold(Measure::error, plan, trained, data, logit_scale);
    const double spread = prepared.target.spread;
    report.validation = {std::string(objective.traits().main_score),
                         objective.score(errors.model, spread),
                         objective.score(linear / loss_unit, spread),
                         objective.score(errors.constant, spread),
                         prepared.validation != nullptr,
                         prepared.encoding.exposure.has_value()};
  }
  ModelData model = {
      std::move(prepared.encoding), std::move(prepared.target), {}, prepared.total_rows()};
  model.bags.push_back({plan.job.network, std::move(trained.members), logit_scale});
  shown.reset();
  model.mean_input = FirstLayer(model.encoding).mean_input(data);
  fit_trends(model, report.members - 1, data, prepared.keys, context);
  note_trends(model.encoding, context);
  if (const std::size_t dropped = drop_lagging_members(model, plan.job, prepared.keys)) {
    report.members -= dropped;
    context.note("members",
                 tr("left out the {} that never saw the latest rows. The score is theirs, "
                    "without the trend; --cv scores the model as it is saved",
                    grouped(dropped)));
  }
  if (!options.plain) decide(model, plan, trained, prepared, report, context);
  report.threshold = model.target.threshold;
  return {std::move(model), std::move(report)};
}

}  // namespace sprat::training
