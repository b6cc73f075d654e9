#include "options/option.h"

namespace sprat::options {

AssessOptions Arguments::assess_options() const {
  AssessOptions whole = assess;
  static_cast<Options&>(whole) = *this;
  whole.seed = seed;
  whole.threshold = threshold;
  whole.interval = predicting.interval;
  whole.explain = predicting.explain || report;
  return whole;
}

PredictOptions Arguments::predict_options() const {
  PredictOptions whole = predicting;
  static_cast<Options&>(whole) = *this;
  whole.threshold = threshold;
  return whole;
}

Setting Option::parse(const std::string& text) const {
  const Value value = {flag, text};
  if (!field.names.empty()) value.choice(field.names);
  return type.parse(value);
}

Setting Option::initial() const {
  static const Arguments untouched;
  return field.get(untouched);
}

}  // namespace sprat::options
