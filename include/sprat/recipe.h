// `Recipe` is declared beside the `Hyperparameters` that it completes.
#pragma once

#include "sprat/options.h"
