#pragma once

#include <stdexcept>
#include <string>

#include "sprat/export.h"

namespace sprat {

/// Every failure that sprat reports. `what()` names the place and the cause.
class SPRAT_API Error : public std::runtime_error {
 public:
  enum class Kind {
    failure,      ///< Bad data, or a run that could not finish.
    usage,        ///< Options that are out of range or contradict each other.
    interrupted,  ///< `Observer::should_stop` asked for it.
  };

  explicit Error(const std::string& message, const std::string& hint = {},
                 Kind kind = Kind::failure, const std::string& code = {})
      // NOLINTNEXTLINE(bugprone-throw-keyword-missing): hint_ and code_ only store text.
      : std::runtime_error(message), hint_(hint), code_(code), kind_(kind) {}

  /// What to do about it, as a sentence. May be empty.
  const char* hint() const noexcept { return hint_.what(); }
  Kind kind() const noexcept { return kind_; }
  /// Stable, for programs: `unusable_target`. Empty unless a program may have to treat it apart.
  const char* code() const noexcept { return code_.what(); }

 private:
  // Strings that are copied without throwing.
  std::runtime_error hint_;
  std::runtime_error code_;
  Kind kind_;
};

/// Something that did not stop the work but may make its result wrong.
struct Warning {
  std::string code;  ///< Stable, for programs: `no_better_than_baseline`.
  std::string message;
};

}  // namespace sprat
