#include "sprat/tune.h"

#include "tune/tune.h"

namespace sprat {

TuneResult tune(const Paths& path, const TuneOptions& options, Observer* observer) {
  tuning::Tuned tuned = tuning::tune(path, options, observer);
  return {Model(std::make_shared<const ModelData>(std::move(tuned.model))),
          std::move(tuned.report)};
}

}  // namespace sprat
