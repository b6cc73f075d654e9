#include "train/assess.h"

namespace sprat {

Assessment Model::assess(const std::string& path, const AssessOptions& options,
                         Observer* observer) const {
  Context context(options, observer);
  return sprat::assess(*data_, path, options, context);
}

}  // namespace sprat
