// How good a trained model is on a table that has its target.
#pragma once

#include <span>

#include "infer/compiled.h"
#include "runtime/context.h"
#include "sprat/assessment.h"
#include "table/reader.h"

namespace sprat::infer {

Evaluation evaluate(const CompiledModel& model, const table::Data& source, const ReadOptions& read,
                    Context& context);

/// On those of `labelled` at `indices`, in the table that the model was fitted to. It says nothing.
/// If `predictions` has room for each row of the table, it gets those of these.
Scores score_rows(const ModelData& model, const table::Table& table,
                  const features::TargetValues& labelled, std::span<const RowIndex> indices,
                  std::span<double> predictions, Context& context);

/// Each score's mean and spread over the measurements that define it.
Estimates estimate_scores(std::span<const Scores> measurements);

/// For --importance, --explain and --report. Passes over the table once, and keeps only counts and
/// a sample of it.
Assessment assess(const CompiledModel& compiled, const table::Data& source,
                  const AssessOptions& options, Context& context);

}  // namespace sprat::infer
