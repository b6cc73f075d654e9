#include "system/files.h"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <filesystem>
#include <vector>

#include "sprat/error.h"
#include "system/environment.h"

namespace sprat::system {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_entries = 400;
constexpr std::size_t largest_entry = std::size_t{1} << 28;
constexpr std::string_view extension = ".cached";

std::string checksum(std::string_view bytes) {
  return fmt::format("{:08x}",
                     crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

std::string path_of(std::string_view key) {
  return path_text(as_path(cache_folder()) / (checksum(key) + std::string(extension)));
}

/// An entry is the checksum of its value, its whole key, and its value. So neither a damaged file
/// nor another key of the same name can be taken for it.
std::string head_of(std::string_view key) { return fmt::format("{}\n{}\n", key.size(), key); }

void evict_oldest(const fs::path& folder) {
  std::vector<std::pair<fs::file_time_type, fs::path>> entries;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() == extension) entries.emplace_back(entry.last_write_time(), entry);
  }
  std::ranges::sort(entries, std::greater());
  for (std::size_t old = most_entries; old < entries.size(); ++old) fs::remove(entries[old].second);
}

}  // namespace

std::string cache_folder() {
  if (const auto folder = variable("SPRAT_CACHE_DIR")) return *folder;
  for (const auto& [name, rest] :
       {std::pair("XDG_CACHE_HOME", "/sprat"), std::pair("LOCALAPPDATA", "/sprat/cache"),
        std::pair("HOME", "/.cache/sprat")}) {
    if (const std::string folder = variable(name).value_or(""); !folder.empty())
      return folder + rest;
  }
  return {};
}

std::optional<std::string> read_cached(std::string_view key) {
  if (cache_folder().empty()) return std::nullopt;
  try {
    const InputFile file(path_of(key), largest_entry);
    const std::string_view sum = file.bytes().substr(0, 8);
    const std::string_view rest = file.bytes().substr(sum.size());
    const std::string head = head_of(key);
    if (!rest.starts_with(head) || sum != checksum(rest.substr(head.size()))) return std::nullopt;
    return std::string(rest.substr(head.size()));
  } catch (const Error&) {
    return std::nullopt;
  }
}

void write_cached(std::string_view key, std::string_view value) {
  const std::string folder = cache_folder();
  if (folder.empty()) return;
  try {
    fs::create_directories(as_path(folder));
    OutputFile file(path_of(key));
    file.write(checksum(value) + head_of(key));
    file.write(value);
    file.commit();
    evict_oldest(as_path(folder));
  } catch (const std::runtime_error&) {
    return;  // A read-only or full folder.
  }
}

}  // namespace sprat::system
