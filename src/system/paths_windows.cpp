#include "system/paths.h"
#include "system/windows/win32.h"

namespace sprat {

std::filesystem::path as_path(std::string_view text) { return win32::wide(text); }

std::string path_text(const std::filesystem::path& path) { return win32::utf8(path.native()); }

bool is_regular_file(const std::string& path) {
  const std::wstring name = win32::long_path(path);
  return !win32::is_device(name) && win32::is_file(name);
}

}  // namespace sprat
