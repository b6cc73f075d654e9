#pragma once

#include "backend/job.h"
#include "model/dataset.h"
#include "model/model_data.h"
#include "runtime/context.h"
#include "train/prepare/row_keys.h"

namespace sprat::training {

/// Gives a regression a trend for each number or date whose effect is still rising or falling where
/// the rows of `data` end. It goes by one member of the first bag, which should have seen the
/// latest rows.
void fit_trends(ModelData& model, std::size_t member, const Dataset& data, const RowKeys& keys,
                Context& context);

/// Members that held out the latest rows lag behind a trend in time. If there is one, and others
/// remain, they leave the bag, which `job` trained. Returns how many did.
std::size_t drop_lagging_members(ModelData& model, const Job& job, const RowKeys& keys);

void note_trends(const features::Encoding& encoding, Context& context);

}  // namespace sprat::training
