#pragma once

#include <map>

#include "support/scratch.h"
#include "system/environment.h"
#include "system/files.h"

namespace sprat::test {

/// While one exists, sprat's cache is a folder of its own.
class EmptyCache {
 public:
  EmptyCache() { system::set_variable("SPRAT_CACHE_DIR", scratch_.path()); }
  EmptyCache(const EmptyCache&) = delete;
  EmptyCache& operator=(const EmptyCache&) = delete;
  ~EmptyCache() { system::set_variable("SPRAT_CACHE_DIR", before_); }

  /// Each with the time that it was written.
  auto files() const {
    std::map<std::string, std::filesystem::file_time_type> times;
    for (const auto& entry : std::filesystem::directory_iterator(system::as_path(scratch_.path())))
      times[system::path_text(entry.path())] = entry.last_write_time();
    return times;
  }

 private:
  Scratch scratch_;
  std::string before_ = system::cache_folder();
};

}  // namespace sprat::test
