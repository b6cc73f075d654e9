#include "system/scratch_file.h"

#include <fmt/core.h>

#include <filesystem>
#include <system_error>

#include "base/error.h"
#include "base/text.h"
#include "system/environment.h"
#include "system/files.h"

namespace sprat::system {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_in(const std::string& folder, const std::string& cause) {
  fail(fmt::format("{}: cannot keep the table on disk here: {}.", printable(folder), cause),
       "Make room, name a folder on another disk in SPRAT_CACHE_DIR, or allow more --memory.");
}

void require_free_in(const std::string& folder, std::uint64_t bytes) {
  std::error_code error;
  const std::uintmax_t free = fs::space(as_path(folder), error).available;
  if (error || bytes <= free) return;
  fail_in(folder,
          fmt::format("it needs another {}, and {} is free", byte_size(static_cast<double>(bytes)),
                      byte_size(static_cast<double>(free))));
}

}  // namespace

ScratchFile::ScratchFile(std::uint64_t bytes) : folder_(cache_folder()) {
  std::error_code error;
  const auto attempt = [&] {
    fs::create_directories(as_path(folder_), error);
    if (error) return error.message();
    require_free_in(folder_, bytes);
    return open();
  };
  if (!folder_.empty()) {
    const std::string cause = attempt();
    if (cause.empty()) return;
    if (variable("SPRAT_CACHE_DIR")) fail_because(cause);
  }
  // Only a second choice: temporary files are often kept in memory.
  folder_ = path_text(fs::temp_directory_path(error));
  if (error) fail_in("the temporary folder", error.message());
  if (const std::string cause = attempt(); !cause.empty()) fail_because(cause);
}

void ScratchFile::require_free(std::uint64_t bytes) const { require_free_in(folder_, bytes); }

void ScratchFile::fail_because(const std::string& cause) const { fail_in(folder_, cause); }

}  // namespace sprat::system
