// What --try-workers and --apply made of each loader and model, in words.
#pragma once

#include <string>
#include <vector>

#include "base/text.h"
#include "report/doctor/translator.h"

namespace sprat::report {

struct Outcome {
  std::string_view kind;  ///< "loader" or "model".
  doctor::Place place;    ///< Of the reason if that has one, and else of the thing.
  bool changed = false;
  std::string title;
  TextRows trials;  ///< The first row has the titles.
  std::string text;
  std::string code;  ///< The line that `text` names, if any.
};

/// "train.py:12", or empty.
std::string place_of(const doctor::Place& place);

std::vector<Outcome> outcomes_of(const Recording& recording, const Translator& tr);

}  // namespace sprat::report
