// The rows of a table that take part in something.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace sprat::table {

/// It takes no memory while it has all the rows, and a bit for each once it lacks any.
class RowSet {
 public:
  /// Visits the rows in rising order. The current one may be removed meanwhile.
  class Iterator {
   public:
    Iterator(const RowSet& set, std::uint32_t row) : set_(&set), row_(row) { settle(); }

    std::uint32_t operator*() const { return row_; }
    Iterator& operator++() {
      ++row_;
      settle();
      return *this;
    }
    bool operator==(const Iterator&) const = default;

   private:
    [[gnu::always_inline]] void settle() {
      while (row_ < set_->absent_.size() && set_->absent_[row_]) ++row_;
    }

    const RowSet* set_;
    std::uint32_t row_;
  };

  /// All of so many.
  explicit RowSet(std::size_t rows = 0) : end_(static_cast<std::uint32_t>(rows)), size_(rows) {}

  /// Just these, which rise.
  static RowSet of(std::span<const std::uint32_t> rows) {
    RowSet set(rows.empty() ? 0 : rows.back() + 1);
    set.absent_.assign(set.end_, true);
    for (const std::uint32_t row : rows) set.absent_[row] = false;
    set.size_ = rows.size();
    return set;
  }

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  /// Whether it was made with all of a table's rows, and has lost none.
  bool is_whole() const { return absent_.empty(); }
  Iterator begin() const { return {*this, 0}; }
  Iterator end() const { return {*this, end_}; }

  /// One that it has.
  void remove(std::size_t row) {
    absent_.resize(end_);
    absent_[row] = true;
    --size_;
  }

  /// Calls `visit(rows)` with each run of `most` rows, and with the rest.
  template <typename Visit>
  void for_each_block(std::size_t most, const Visit& visit) const {
    std::vector<std::uint32_t> block;
    for (const std::uint32_t row : *this) {
      block.push_back(row);
      if (block.size() < most) continue;
      visit(std::span<const std::uint32_t>(block));
      block.clear();
    }
    if (!block.empty()) visit(std::span<const std::uint32_t>(block));
  }

 private:
  std::uint32_t end_;
  std::size_t size_;
  std::vector<bool> absent_;
};

}  // namespace sprat::table
