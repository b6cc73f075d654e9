// A file's worth of bytes, of which only those being read need be in memory.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "base/function_ref.h"
#include "system/scratch_file.h"
#include "table/budget.h"

namespace sprat::table {

inline constexpr std::size_t piece_size = std::size_t{1} << 20;

class Bytes {
 public:
  Bytes() = default;
  /// Those of a regular file stay where they are. Those of a pipe are spooled.
  Bytes(const std::string& path, const Budget& budget);
  /// Another's, which outlive this.
  explicit Bytes(std::string_view view) : view_(view) {}

  std::string_view view() const { return view_; }

  /// Drops `part` of the view from the resident set. It stays readable.
  void evict(std::string_view part) const;
  /// The same, unless the budget holds the whole file: mapping it again for each pass would take a
  /// fifth of the time.
  void release(std::string_view part) const;
  /// The same for a reader that moves forward. Touching one byte may have mapped megabytes around
  /// it, so this reaches back too.
  void passed(std::string_view part) const;

  /// Hands `part` over in pieces of whole lines, releasing each, until `take` returns false.
  void for_each_piece(std::string_view part, FunctionRef<bool(std::string_view)> take,
                      std::size_t size = piece_size) const;
  /// In `part`.
  std::size_t count_lines(std::string_view part) const;

 private:
  friend class Spool;

  std::string_view view_;
  std::shared_ptr<void> owner_;
  bool mapped_ = false;
  bool fits_ = false;
};

/// Collects bytes: in memory while the budget allows, and from then on in a scratch file.
class Spool {
 public:
  /// `name` is the table's, for messages. Both must outlive the spool.
  Spool(const std::string& name, const Budget& budget) : name_(name), budget_(budget) {}

  void append(std::string_view bytes);
  std::size_t size() const { return written_ + pending_.size(); }
  Bytes finish() &&;

 private:
  void flush();

  const std::string& name_;
  const Budget& budget_;
  std::string pending_;
  std::unique_ptr<system::ScratchFile> file_;
  std::size_t written_ = 0;
};

}  // namespace sprat::table
