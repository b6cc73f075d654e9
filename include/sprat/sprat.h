// The whole library. docs/library.md shows its use.
#pragma once

#include "sprat/assessment.h"
#include "sprat/devices.h"
#include "sprat/error.h"
#include "sprat/inspect.h"
#include "sprat/language.h"
#include "sprat/model.h"
#include "sprat/names.h"
#include "sprat/paths.h"
#include "sprat/prediction_writer.h"
#include "sprat/train.h"
#include "sprat/tune.h"

namespace sprat {

/// Such as "0.1.0".
SPRAT_API const char* version();

}  // namespace sprat
