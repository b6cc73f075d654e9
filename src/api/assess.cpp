#include "infer/assess.h"

namespace sprat {

Assessment Model::assess(const std::string& path, const AssessOptions& options,
                         Observer* observer) const {
  Context context(options, observer);
  return infer::assess(*data_, path, options, context);
}

}  // namespace sprat
