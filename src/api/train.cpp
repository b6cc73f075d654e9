#include "sprat/sprat.h"
#include "train/fit.h"

namespace sprat {

const char* version() { return SPRAT_VERSION; }

TrainResult train(const Paths& path, const TrainOptions& options, Observer* observer) {
  Context context(options, observer);
  training::Fitted fitted = training::fit(path, options, context);
  return {Model(std::make_shared<const ModelData>(std::move(fitted.model))),
          std::move(fitted.report)};
}

}  // namespace sprat
