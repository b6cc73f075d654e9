// Paths are UTF-8 everywhere in sprat, which on Windows is not what std::filesystem assumes.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace sprat {

std::filesystem::path as_path(std::string_view text);
std::string path_text(const std::filesystem::path& path);

/// False for a folder, a pipe, a device, or nothing at all. The path may be of any length.
bool is_regular_file(const std::string& path);

}  // namespace sprat
