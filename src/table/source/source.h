// A file's bytes as UTF-8 text.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/arithmetic.h"
#include "base/thread_pool.h"
#include "sprat/error.h"
#include "table/source/bytes.h"

namespace sprat::table {

/// Plain UTF-8 is used where it lies. Anything else is unpacked and converted: into memory, or onto
/// disk if the budget is too small for that.
class Source {
 public:
  Source(const std::string& path, const std::optional<std::string>& encoding, ThreadPool& pool,
         Budget budget);
  Source(std::string name, std::string_view bytes, const std::optional<std::string>& encoding,
         ThreadPool& pool, Budget budget);
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;

  const std::string& name() const { return name_; }
  /// Valid UTF-8, without a byte-order mark. It is part of `bytes()`.
  std::string_view text() const { return text_; }
  const Bytes& bytes() const { return bytes_; }
  const std::string& compression() const { return compression_; }
  const std::string& encoding() const { return encoding_; }
  const Budget& budget() const { return budget_; }

  /// Those about the encoding, and one if the file has been written to since it was opened.
  std::vector<Warning> warnings() const;

  /// Calls `work(index)` for each of `parts`, which follow one another in `bytes()`, in parallel.
  /// They go in waves of as many as the budget holds, and `after` is called with each wave. Of
  /// several errors, the first part's is thrown.
  void sweep(std::span<const std::string_view> parts, FunctionRef<void(std::size_t)> work,
             FunctionRef<void(Range)> after) const;

 private:
  void decode(const std::optional<std::string>& requested);
  bool is_utf8() const;

  std::string name_;
  ThreadPool& pool_;
  Budget budget_;
  std::string path_;
  std::optional<std::pair<std::uintmax_t, std::filesystem::file_time_type>> stamp_;
  Bytes bytes_;
  std::string_view text_;
  std::string compression_;
  std::string encoding_;
  std::vector<Warning> warnings_;
};

}  // namespace sprat::table
