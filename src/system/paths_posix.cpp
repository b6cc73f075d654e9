#include "system/paths.h"

namespace sprat {

std::filesystem::path as_path(std::string_view text) { return text; }

std::string path_text(const std::filesystem::path& path) { return path.string(); }

bool is_regular_file(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored);
}

}  // namespace sprat
