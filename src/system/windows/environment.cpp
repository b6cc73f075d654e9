#include <array>

#include "system/environment.h"
#include "system/windows/launch.h"
#include "system/windows/win32.h"

namespace sprat::system {

const char path_list_separator = ';';

std::vector<std::string> program_arguments(int /*argc*/, const char* const* /*argv*/) {
  return win32::split_command(::GetCommandLineW());
}

std::optional<std::string> variable(const std::string& name) {
  const std::wstring key = win32::wide(name);
  ::SetLastError(ERROR_SUCCESS);  // An empty value and a missing one both have the length 0.
  const std::wstring value = win32::fetch_text([&](wchar_t* text, DWORD size) {
    return ::GetEnvironmentVariableW(key.c_str(), text, size);
  });
  if (value.empty() && ::GetLastError() == ERROR_ENVVAR_NOT_FOUND) return std::nullopt;
  return win32::utf8(value);
}

void set_variable(const std::string& name, const std::string& value) {
  ::SetEnvironmentVariableW(win32::wide(name).c_str(), win32::wide(value).c_str());
}

std::string display_language() {
  std::array<wchar_t, LOCALE_NAME_MAX_LENGTH> name{};
  ::LCIDToLocaleName(::GetUserDefaultUILanguage(), name.data(), LOCALE_NAME_MAX_LENGTH, 0);
  return win32::utf8(name.data());
}

}  // namespace sprat::system
