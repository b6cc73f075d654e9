#include "sprat/tune.h"

#include "tune/remote_search.h"

namespace sprat {

TuneResult tune(const std::string& path, const TuneOptions& options, Observer* observer) {
  Tuned tuned = search_anywhere(path, options, observer);
  return {Model(std::make_shared<const ModelData>(std::move(tuned.model))),
          std::move(tuned.report)};
}

}  // namespace sprat
