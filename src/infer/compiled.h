// A model made ready to predict: its weights packed, and its encodings compiled.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "backend/backend.h"
#include "features/row_encoder.h"
#include "model/model_data.h"
#include "runtime/context.h"

namespace sprat::infer {

/// Each part is made when it is first used. Threads may share it. The model must outlive it.
class CompiledModel {
 public:
  explicit CompiledModel(const ModelData& model);
  CompiledModel(const CompiledModel&) = delete;
  CompiledModel& operator=(const CompiledModel&) = delete;
  ~CompiledModel();

  const ModelData& data() const { return model_; }
  /// The names of the used columns.
  const std::vector<std::string>& inputs() const { return inputs_; }

  /// On the context's back end.
  std::unique_ptr<Predictor> predictor(std::size_t bag, Context& context) const;

  /// Unless it declines the row, it calls `take` with its value or each label's probability. There
  /// is a cell for each of `inputs`.
  features::RowStatus predict_row(std::span<const Cell> cells,
                                  FunctionRef<void(std::span<const double>)> take) const;

 private:
  struct Parts;

  const ModelData& model_;
  std::vector<std::string> inputs_;
  std::unique_ptr<const Parts> parts_;
};

}  // namespace sprat::infer
