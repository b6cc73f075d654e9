// The forms that the doctor's diagnosis takes.
#pragma once

#include <string>

#include "doctor/diagnose.h"
#include "system/terminal.h"

namespace sprat::report {

enum class Language { english, chinese };

/// Chinese under a Chinese locale, else English.
Language language_of_locale();

struct DoctorReport {
  const doctor::Recording& recording;
  doctor::Diagnosis diagnosis;
  Language language;
};

std::string as_text(const DoctorReport& report, const system::Terminal& terminal);
/// The findings, and the recording that `read_saved_run` takes back.
std::string as_json(const DoctorReport& report);
std::string as_html(const DoctorReport& report);
void write_tensorboard(const DoctorReport& report, const std::string& folder);

}  // namespace sprat::report
