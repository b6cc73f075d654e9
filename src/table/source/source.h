// A file's bytes, decompressed.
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
#include "sprat/read_options.h"
#include "table/source/bytes.h"

namespace sprat::table {

/// A plain file is used where it lies. Anything else is unpacked or converted: into memory, or onto
/// disk if the budget is too small for that.
class Source {
 public:
  /// The file at `path`, unless its `contents` are given.
  Source(std::string name, const std::string& path, std::optional<std::string_view> contents,
         ThreadPool& pool, Budget budget);

  /// For a format of text: converts the bytes to valid UTF-8, and returns the part of them after
  /// any byte-order mark. `known` are a model's names and levels, which tell more than a guess.
  std::string_view decode(const ReadOptions& options, std::span<const std::string_view> known);

  /// With what they have been converted to, which is UTF-8.
  void replace(Bytes text) { bytes_ = std::move(text); }

  const std::string& name() const { return name_; }
  const Bytes& bytes() const { return bytes_; }
  const std::string& compression() const { return compression_; }
  const std::string& encoding() const { return encoding_; }
  const Budget& budget() const { return budget_; }

  /// Those about the encoding, and one if the file has been written to since it was opened.
  std::vector<Warning> warnings() const;

  /// Calls `work(index)` for each of `parts`, which follow one another in `bytes()`, in parallel.
  /// They go in waves of as many as the budget holds, and `after` is called with each wave. Of
  /// several errors, the first part's is thrown.
  void for_each_part(std::span<const std::string_view> parts, FunctionRef<void(std::size_t)> work,
                     FunctionRef<void(Range)> after) const;

 private:
  bool is_utf8() const;

  std::string name_;
  ThreadPool& pool_;
  Budget budget_;
  std::string path_;
  std::optional<std::pair<std::uintmax_t, std::filesystem::file_time_type>> stamp_;
  Bytes bytes_;
  std::string compression_;
  std::string encoding_ = "utf-8";
  std::vector<Warning> warnings_;
};

}  // namespace sprat::table
