#pragma once

#include <vector>

#include "train/survey.h"

namespace sprat::training {

/// The n-grams of the columns that demand them, and of those where they tell about the target.
std::vector<features::NGrams> choose_texts(const features::Encoding& encoding,
                                           const Subject& subject, const SurveyOptions& options);

}  // namespace sprat::training
