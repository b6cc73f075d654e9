// Reading and writing files. A path is UTF-8, and "-" is standard input or output.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/function_ref.h"
#include "sprat/error.h"

namespace sprat {

/// How messages name `path` when it is read.
std::string input_name(const std::string& path);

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

  /// Drops `part` of `bytes()` from the resident set. It stays readable.
  void release(std::string_view part) const;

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
/// writes to that folder. A stream is written directly.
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
  [[noreturn]] void fail_writing(int error) const;

  std::string name_;
  std::string target_;
  std::string temporary_;
  std::string pending_;
  int descriptor_ = -1;
};

/// Fails as `OutputFile` would, so that a bad path is found before the work rather than after.
void check_writable(const std::string& path);

/// Whether writing `output` would replace `other`, or the file that standard input comes from.
bool same_file(const std::string& output, const std::string& other);

}  // namespace sprat
