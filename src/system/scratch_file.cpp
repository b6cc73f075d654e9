#include "system/scratch_file.h"

#include <filesystem>
#include <system_error>

#include "base/error.h"
#include "base/text.h"
#include "system/environment.h"
#include "system/files.h"

namespace sprat::system {

namespace fs = std::filesystem;

ScratchFile::ScratchFile(std::uint64_t bytes) : folder_(cache_folder()) {
  std::error_code error;
  const auto attempt = [&] {
    fs::create_directories(as_path(folder_), error);
    if (error) return error.message();
    require_free(bytes);
    return open();
  };
  if (!folder_.empty()) {
    const std::string cause = attempt();
    if (cause.empty()) return;
    if (variable("SPRAT_CACHE_DIR")) fail_because(cause);
  }
  // Only a second choice: temporary files are often kept in memory.
  folder_ = path_text(fs::temp_directory_path(error));
  if (error) {
    folder_ = tr("the temporary folder");
    fail_because(std::string(translated(error.message())));
  }
  if (const std::string cause = attempt(); !cause.empty()) fail_because(cause);
}

void ScratchFile::require_free(std::uint64_t bytes) const {
  std::error_code error;
  const std::uintmax_t free = fs::space(as_path(folder_), error).available;
  if (error || bytes <= free) return;
  fail_because(tr("it needs another {}, and {} is free", byte_size(static_cast<double>(bytes)),
                  byte_size(static_cast<double>(free))));
}

void ScratchFile::fail_because(const std::string& cause) const {
  fail(tr("{}: cannot keep the table on disk here: {}.", printable(folder_), cause),
       tr("Make room, name a folder on another disk in SPRAT_CACHE_DIR, or allow more --memory."));
}

}  // namespace sprat::system
