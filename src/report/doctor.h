// The forms that the doctor's diagnosis and its comparison of two runs take.
#pragma once

#include <string>

#include "base/language.h"
#include "doctor/compare.h"
#include "doctor/diagnose.h"
#include "system/terminal.h"

namespace sprat::report {

struct DoctorReport {
  const doctor::Recording& recording;
  doctor::Diagnosis diagnosis;
  Language language;
};

std::string as_text(const DoctorReport& report, const system::Terminal& terminal);
/// The findings, and the recording that `read_saved_run` takes back. With a profile, it is also a
/// file that speedscope opens.
std::string as_json(const DoctorReport& report);
std::string as_html(const DoctorReport& report);
void write_tensorboard(const DoctorReport& report, const std::string& folder);

struct ComparisonReport {
  struct SavedRun {
    std::string name;
    const doctor::Recording& recording;
  };

  SavedRun before;
  SavedRun after;
  doctor::Comparison comparison;
  Language language;
};

std::string as_text(const ComparisonReport& report, const system::Terminal& terminal);
std::string as_json(const ComparisonReport& report);
std::string as_html(const ComparisonReport& report);

}  // namespace sprat::report
