#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/error.h"
#include "base/text.h"
#include "system/files.h"
#include "system/posix/posix.h"

namespace sprat::system {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_writing(const std::string& path, int error) {
  fail(tr("{}: cannot write: {}.", printable(path), describe(error)));
}

}  // namespace

LogFile::LogFile(const std::string& folder, const std::string& stem) {
  check_log_folder(folder);
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) fail_writing(folder, error.value());
  for (unsigned serial = 0; handle_ < 0; ++serial) {
    path_ = fs::path(folder) / (stem + std::to_string(serial));
    handle_ =
        past_standard_streams(::open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (handle_ < 0 && errno != EEXIST) fail_writing(folder, errno);
  }
}

LogFile::LogFile(const std::string& path)
    : path_(path),
      handle_(past_standard_streams(::open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC))) {
  if (handle_ < 0) fail_writing(path, errno);
}

LogFile::~LogFile() { ::close(static_cast<int>(handle_)); }

void LogFile::append(std::string_view bytes) {
  if (!write_all(static_cast<int>(handle_), bytes)) fail_writing(path_, errno);
}

void check_log_folder(const std::string& folder) {
  if (folder.empty()) fail_usage(tr("an output folder's path is empty."));
  if (folder == "-")
    fail_usage(tr("a folder of logs cannot be standard output."), tr("Name a folder."));
  std::error_code error;
  fs::path nearest = fs::absolute(folder, error);
  while (fs::symlink_status(nearest, error).type() == fs::file_type::not_found &&
         nearest.has_relative_path())
    nearest = nearest.parent_path();
  if (!fs::is_directory(nearest, error)) {
    if (error) fail_writing(folder, error.value());
    fail(tr("{}: cannot write: {} is not a folder.", printable(folder),
            printable(nearest.string())));
  }
  if (::access(nearest.c_str(), W_OK | X_OK) != 0) fail_writing(folder, errno);
}

std::string process_signature() {
  std::array<char, 65> name{};
  std::string host = ::gethostname(name.data(), name.size() - 1) == 0 ? name.data() : "unknown";
  std::ranges::replace_if(
      host, [](char c) { return c <= ' ' || c > '~' || c == '/' || c == '\\'; }, '_');
  return fmt::format("{}.{}", host, ::getpid());
}

}  // namespace sprat::system
