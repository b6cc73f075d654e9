#include "system/environment.h"

#include "base/text.h"

namespace sprat::system {

std::vector<std::string> folders_in(const std::string& name) {
  const std::string list = variable(name).value_or("");
  const std::vector<std::string_view> folders = split(list, path_list_separator);
  return {folders.begin(), folders.end()};
}

Language language_of_locale() {
  std::string locale;
  for (const char* name : {"LC_ALL", "LC_MESSAGES", "LANG"}) {
    if (locale.empty()) locale = variable(name).value_or("");
  }
  if (locale.empty()) locale = display_language();
  return locale.starts_with("zh") ? Language::chinese : Language::english;
}

}  // namespace sprat::system
