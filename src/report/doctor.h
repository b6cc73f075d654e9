// The forms that a diagnosis takes.
#pragma once

#include <string>

#include "doctor/diagnose.h"
#include "report/doctor/words.h"
#include "system/terminal.h"

namespace sprat::doctor {

struct Report {
  const Recording& recording;
  const Diagnosis& diagnosis;
  Words words;
};

std::string as_text(const Report& report, const system::Terminal& terminal);
/// The findings, and the recording that `read_saved_run` takes back.
std::string as_json(const Report& report);
std::string as_html(const Report& report);
void write_tensorboard(const Report& report, const std::string& folder);

}  // namespace sprat::doctor
