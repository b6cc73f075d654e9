// Messages in the user's language. The English is the key to the catalogue in zh/, which
// scripts/messages.py keeps in step with the code.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

namespace sprat {

enum class Language { english, chinese };

/// That of the calling thread: English, unless a `LanguageScope` says otherwise.
Language current_language();

/// Sets the thread's language while it lives. A `ThreadPool` hands it on to its workers.
class LanguageScope {
 public:
  explicit LanguageScope(Language language);
  LanguageScope(const LanguageScope&) = delete;
  LanguageScope& operator=(const LanguageScope&) = delete;
  ~LanguageScope();

 private:
  Language outer_;
};

/// The catalogue's entry in the current language, or else `english` itself.
std::string_view translated(std::string_view english);

/// Marks a constant for the catalogue, to go through `translated` where it is shown.
constexpr const char* tr_later(const char* english) { return english; }

/// `tr` without its check.
std::string format_translated(fmt::string_view english, fmt::format_args arguments);

/// As `fmt::format`, in the current language. `english` is a literal, and as whole as can be.
template <typename... Arguments>
std::string tr(fmt::format_string<Arguments...> english, Arguments&&... arguments) {
  return format_translated(english, fmt::make_format_args(arguments...));
}

}  // namespace sprat
