// A file that others read while it grows, and what makes its name unique.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace sprat {

/// Unlike an `OutputFile`, it shows each write at once and keeps them all if the process dies.
class LogFile {
 public:
  /// Creates `stem` followed by the first number from 0 that is free, in `folder`, which is made
  /// if need be. No file is ever replaced.
  LogFile(const std::string& folder, const std::string& stem);
  /// Adds to the end of a file that exists.
  explicit LogFile(const std::string& path);
  LogFile(const LogFile&) = delete;
  LogFile& operator=(const LogFile&) = delete;
  ~LogFile();

  void append(std::string_view bytes);

 private:
  std::string path_;
  std::intptr_t handle_ = -1;
};

/// Fails as `LogFile` would, so that a bad folder is found before the work. Leaves nothing behind.
void check_log_folder(const std::string& folder);

/// "HOST.PID", in characters that are safe in a file's name.
std::string process_signature();

}  // namespace sprat
