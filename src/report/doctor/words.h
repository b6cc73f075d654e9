// The doctor's two languages.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "doctor/diagnose.h"

namespace sprat::doctor {

enum class Language { english, chinese };

/// Chinese under a Chinese locale, else English.
Language language_of_locale();

/// One template in each language. `{0}` is the first value, if that is text or a command. A number
/// says what it is: `{0:s}` seconds, `{0:b}` bytes, `{0:%}` a share, `{0:x}` a small measure,
/// `{0:n}` a count, `{0:i}` one without separators, and `{0:core}` or `{0:batch|batches}` a count
/// with its noun.
struct Text {
  std::string_view english;
  std::string_view chinese;
};

Text sentence(Say say);

class Words {
 public:
  explicit Words(Language language) : language_(language) {}

  Language language() const { return language_; }

  /// The user's text in `values` comes out printable.
  std::string operator()(Text text, const std::vector<Value>& values = {}) const;
  std::string operator()(std::span<const Phrase> phrases) const;
  std::string operator()(Cause cause) const;
  std::string operator()(Severity severity) const;

  std::string seconds(double value) const;

 private:
  std::string format(const Value& value, std::string_view kind) const;

  Language language_;
};

}  // namespace sprat::doctor
