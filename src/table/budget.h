// How much memory the work on a table may take.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <limits>
#include <utility>

namespace sprat::table {

/// Each use gets a fixed part of the whole, so that together they stay within it. What is past its
/// part goes to disk. docs/memory.md lists the same parts.
namespace part {

inline constexpr double text = 1.0 / 8;     ///< A whole file's, kept between passes.
inline constexpr double chunks = 1.0 / 8;   ///< The text being parsed, and what it yields.
inline constexpr double columns = 3.0 / 8;  ///< Their cells.
inline constexpr double levels = 1.0 / 32;  ///< The spellings of categories, which get copied.
inline constexpr double spare = 1.0 / 16;   ///< Line numbers, or a block of encoded rows.
inline constexpr double windows = 1.0 / 8;  ///< Rows on their way from disk to training.
inline constexpr double sample = 1.0 / 4;   ///< Encoded rows, if there are more on disk.
inline constexpr double rows = 3.0 / 4;     ///< All encoded rows, with what must be beside them.

}  // namespace part

/// For the thread that made it.
class Budget {
 public:
  /// No limit: nothing goes to disk.
  Budget() = default;
  explicit Budget(std::size_t bytes) : Budget(bytes, [bytes] { return bytes; }, {}) {}
  /// The whole is `find()`, which is at least `least`. Asking the system for it takes as long as
  /// reading a small table, so that is put off while `least` will do. `poll` throws to stop the
  /// work.
  Budget(std::size_t least, std::function<std::size_t()> find, std::function<void()> poll)
      : least_(static_cast<double>(least)), find_(std::move(find)), poll_(std::move(poll)) {}

  /// As many of `wanted` bytes as fit in `share` of the whole.
  double cap(double wanted, double share) const {
    if (wanted <= share * least_) return wanted;
    return std::min(wanted, share * static_cast<double>(find_()));
  }
  bool holds(double bytes, double share) const { return cap(bytes, share) == bytes; }

  void poll() const {
    if (poll_) poll_();
  }

 private:
  double least_ = std::numeric_limits<double>::infinity();
  std::function<std::size_t()> find_;
  std::function<void()> poll_;
};

}  // namespace sprat::table
