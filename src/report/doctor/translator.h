// Fills in the doctor's templates, in one language.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "report/doctor.h"

namespace sprat::report {

using doctor::Recording, doctor::Sample, doctor::Severity, doctor::Text;

/// The English is also its name in JSON.
Text name_of(Severity severity);

class Translator {
 public:
  explicit Translator(Language language) : language_(language) {}

  /// The user's text in `values` comes out printable.
  std::string operator()(Text text, const std::vector<doctor::Value>& values = {}) const;
  std::string paragraph(const std::vector<doctor::Sentence>& sentences) const;
  std::string seconds(double value) const;
  std::string share(double value) const { return format(value, "%"); }

 private:
  std::string format(const doctor::Value& value, std::string_view kind) const;

  Language language_;
};

}  // namespace sprat::report
