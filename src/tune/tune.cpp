#include "tune/tune.h"

#include <algorithm>

#include "base/error.h"
#include "model/first_layer.h"
#include "options/validate.h"
#include "train/decisions.h"
#include "train/fit.h"
#include "train/recipe.h"
#include "train/trends.h"
#include "tune/remote/ray_runner.h"
#include "tune/search/search.h"

namespace sprat::tuning {
namespace {

constexpr double usual_time_limit = 60;
/// Numbers get this many times `train`'s knots, and a trial's waves decide how many it uses.
constexpr std::size_t knot_factor = 2;
/// Splits and kept outputs take as much memory for each row as this many members do.
constexpr std::size_t members_for_memory = 24;

/// A little is kept back for choosing the ensemble and saving it.
std::optional<double> deadline_for(const TuneOptions& options) {
  if (options.trials && !options.time_limit) return std::nullopt;
  const double limit = options.time_limit.value_or(usual_time_limit);
  return limit - std::min(0.03 * limit, 1.0);
}

}  // namespace

Tuned tune(const table::Data& source, const TuneOptions& options, Runner& runner, Context& context,
           const table::Data* validation) {
  options::validate(options);
  training::PrepareOptions preparing = training::prepare_options(options, validation);
  preparing.members = members_for_memory;
  preparing.knot_factor = knot_factor;
  training::Prepared prepared = training::prepare(source, preparing, context);

  SearchOptions searching = {static_cast<const Hyperparameters&>(options), options.trials,
                             deadline_for(options), options.keep_best_on_stop};
  searching.fixed.knots =
      options.knots.value_or(knot_factor * training::curve_bins(prepared.total_rows()));
  TuneReport report = {prepared.total_rows(), prepared.target.task,
                       std::string(objective_for(prepared.target)->traits().main_score)};
  std::optional<training::ValidationShown> shown(prepared);
  Found found = search(prepared, searching, runner, report, context);
  shown.reset();
  for (const Bag& bag : found.bags) report.members += bag.members.size();
  if (!report.interrupted && report.validation_loss > 0.99 * report.constant_loss) {
    context.warn({"no_better_than_baseline",
                  tr("the model has learned next to nothing: its loss is {:.4g}, and a "
                     "constant's is {:.4g}. The columns may say little about the target: "
                     "check --target, or allow a longer --time-limit.",
                     report.validation_loss, report.constant_loss)});
  }
  ModelData model = {std::move(prepared.encoding), std::move(prepared.target),
                     std::move(found.bags), report.rows};
  training::fit_trends(model, 0, prepared.data, prepared.keys, context);
  training::note_trends(model.encoding, context);
  model.mean_input = FirstLayer(model.encoding).mean_input(prepared.data);
  shown.emplace(prepared);
  // The rows set aside choose nothing, so not the threshold either.
  infer::HeldOut judges = std::move(found.held_out);
  if (model.target.task == Task::regression) {
    if (prepared.validation) {
      judges = training::predict_validation(model, prepared, context);
    } else {
      judges.append(found.set_aside);
    }
  }
  training::fit_decisions(model, judges, prepared, context);
  report.aim = training::metric_score(found.set_aside, model.target);
  report.threshold = model.target.threshold;
  report.seconds = context.seconds();
  report.warnings = context.warnings();
  return {std::move(model), std::move(report)};
}

Tuned tune(const table::Data& source, const TuneOptions& options, Observer* observer,
           const std::vector<std::string>& driver, const table::Data* validation) {
  const LanguageScope language(options.lang.value_or(current_language()));
  if (!options.ray_address) {
    Context context(options, observer);
    return tune(source, options, *local_runner(), context, validation);
  }
  if (options.ray_address->empty() || *options.ray_address == "local") {
    fail_usage(tr("--ray takes the address of a cluster that is running, as HOST:PORT."),
               tr("On one machine, tune uses every core without Ray."));
  }
  options::validate(options);
  // The device is the nodes' to open. This machine need not have one.
  TuneOptions own = options;
  own.device = "cpu";
  Context context(own, observer);
  const Cluster cluster = {*options.ray_address, options.device == "auto" ? "cpu" : options.device,
                           options.threads, driver};
  return tune(source, own, *ray_runner(cluster, context), context, validation);
}

}  // namespace sprat::tuning
