#include "base/language.h"

#include <fmt/format.h>

#include <functional>
#include <map>
#include <span>
#include <utility>

#include "base/text.h"

namespace sprat {
namespace catalogue {
extern const std::span<const std::pair<std::string_view, std::string_view>> files;
}  // namespace catalogue

namespace {

thread_local Language thread_language = Language::english;

using Translations = std::map<std::string, std::string, std::less<>>;

/// What lies between the outermost quotes of a line.
std::string unescaped(std::string_view line) {
  std::string text;
  const std::size_t end = line.rfind('"');
  for (std::size_t at = line.find('"') + 1; at < end; ++at) {
    const bool escaped = line[at] == '\\';
    if (escaped) ++at;
    text += escaped && line[at] == 'n' ? '\n' : line[at];
  }
  return text;
}

/// The files are gettext's, with each `msgid` and `msgstr` on one line.
Translations read_catalogue() {
  Translations all;
  std::string english;
  for (const auto& file : catalogue::files) {
    for (const std::string_view line : split(file.second, '\n')) {
      if (line.starts_with("msgid \"")) english = unescaped(line);
      if (line.starts_with("msgstr \"") && !english.empty()) all[english] = unescaped(line);
    }
  }
  return all;
}

}  // namespace

Language current_language() { return thread_language; }

LanguageScope::LanguageScope(Language language)
    : outer_(std::exchange(thread_language, language)) {}

LanguageScope::~LanguageScope() { thread_language = outer_; }

std::string_view translated(std::string_view english) {
  if (thread_language == Language::english) return english;
  static const Translations chinese = read_catalogue();
  const auto found = chinese.find(english);
  return found == chinese.end() || found->second.empty() ? english : found->second;
}

std::string format_translated(fmt::string_view english, fmt::format_args arguments) {
  try {
    return fmt::vformat(translated({english.data(), english.size()}), arguments);
  } catch (const fmt::format_error&) {
    // The compiler checks only the English, and a fault in the catalogue must not end a run.
    return fmt::vformat(english, arguments);
  }
}

}  // namespace sprat
