#pragma once

#include <map>

#include "support/scratch.h"
#include "system/cache.h"
#include "system/environment.h"

namespace sprat::test {

/// While one exists, sprat's cache is a folder of its own.
class EmptyCache {
 public:
  EmptyCache() { set_variable("SPRAT_CACHE_DIR", scratch_.path()); }
  EmptyCache(const EmptyCache&) = delete;
  EmptyCache& operator=(const EmptyCache&) = delete;
  ~EmptyCache() { set_variable("SPRAT_CACHE_DIR", before_); }

  /// Each with the time that it was written.
  auto files() const {
    std::map<std::string, std::filesystem::file_time_type> times;
    for (const auto& entry : std::filesystem::directory_iterator(as_path(scratch_.path())))
      times[path_text(entry.path())] = entry.last_write_time();
    return times;
  }

 private:
  Scratch scratch_;
  std::string before_ = cache_folder();
};

}  // namespace sprat::test
