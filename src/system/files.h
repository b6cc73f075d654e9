// Reading and writing files. A path is UTF-8, and "-" is standard input or output.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/function_ref.h"
#include "sprat/error.h"

namespace sprat::system {

/// How messages name `path` when it is read.
std::string input_name(const std::string& path);

/// Drops the whole pages within `part` of a mapped file from the resident set. They stay readable.
void release_pages(std::string_view part);

/// All the bytes of a file. Large regular files are mapped; the rest are read into memory.
class InputFile {
 public:
  /// Fails once a pipe has given more than `stream_limit` bytes.
  InputFile(const std::string& path, std::size_t stream_limit);
  /// What cannot be mapped (a pipe, a small file) is handed to `take` piece by piece instead, and
  /// `bytes()` is then empty.
  InputFile(const std::string& path, FunctionRef<void(std::string_view)> take);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  std::string_view bytes() const { return bytes_; }

  /// Calls `release_pages` for `part` of `bytes()`, if they are mapped.
  void release(std::string_view part) const {
    if (mapped_) release_pages(part);
  }

 private:
  void open(const std::string& path, FunctionRef<void(std::string_view)> take);

  std::string_view bytes_;
  std::string copy_;
  bool mapped_ = false;
};

/// Whether `path` is standard output, a pipe or a device, which cannot be replaced or read back.
bool is_stream(const std::string& path);

/// A write failed because its reader has gone.
class ClosedPipe : public Error {
 public:
  using Error::Error;
};

/// A file that appears whole or not at all: it is written beside its target, flushed, then
/// renamed. If the process is killed, what it wrote vanishes at once, or else when a later one
/// writes to that folder. A stream is written directly, and a terminal is shown control
/// characters as escapes.
class OutputFile {
 public:
  explicit OutputFile(const std::string& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  /// Without `commit`, the target is left as it was.
  ~OutputFile();

  void write(std::string_view bytes);
  /// Hands what has been written to the system, and so to a stream's reader.
  void flush();
  void commit();

 private:
  void append(std::string_view bytes);
  [[noreturn]] void fail_writing(int error) const;

  std::string name_;
  std::string target_;
  std::string temporary_;
  std::string pending_;
  int descriptor_ = -1;
  bool terminal_ = false;
};

/// Writes an `OutputFile`. A reader that has seen enough is no failure: the result is then false.
bool write_file(const std::string& path, std::string_view bytes);

/// Fails as `OutputFile` would, so that a bad path is found before the work rather than after.
void check_writable(const std::string& path);

/// Whether writing `output` would replace `other`, or the file that standard input comes from.
bool same_file(const std::string& output, const std::string& other);

/// Paths are UTF-8 everywhere in sprat, which on Windows is not what std::filesystem assumes.
std::filesystem::path as_path(std::string_view text);
std::string path_text(const std::filesystem::path& path);

/// The entries of a folder with that extension, in order. None if it cannot be read.
std::vector<std::filesystem::path> files_ending(const std::filesystem::path& folder,
                                                std::string_view ending);

/// False for a folder, a pipe, a device, or nothing at all. The path may be of any length.
bool is_regular_file(const std::string& path);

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

/// A temporary folder that only this user can enter. It is removed with its contents.
class PrivateFolder {
 public:
  PrivateFolder();
  PrivateFolder(const PrivateFolder&) = delete;
  PrivateFolder& operator=(const PrivateFolder&) = delete;
  ~PrivateFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

/// SPRAT_CACHE_DIR, or else `sprat` in the user's cache folder. Empty if there is none.
std::string cache_folder();

/// What was stored under `key`, unless it is missing or damaged.
std::optional<std::string> read_cached(std::string_view key);

/// Never fails: without a cache, things are only slower. The oldest entries are evicted.
void write_cached(std::string_view key, std::string_view value);

}  // namespace sprat::system
