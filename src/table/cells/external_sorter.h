// Sorting more items than fit in memory.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "base/arithmetic.h"
#include "system/scratch_file.h"

namespace sprat::table {

/// Items beyond its capacity go to disk in sorted runs, which are merged as they are read back.
template <typename T>
class ExternalSorter {
 public:
  explicit ExternalSorter(std::size_t bytes)
      : capacity_(std::max<std::size_t>(bytes / sizeof(T), 64)) {}

  void add(const T& item) {
    if (items_.size() == capacity_) write_run();
    if (items_.empty()) items_.reserve(capacity_);
    items_.push_back(item);
  }

  /// Calls `visit(item)` for each, in rising order.
  template <typename Visit>
  void drain(const Visit& visit) && {
    if (!file_) {
      std::sort(items_.begin(), items_.end());
      for (const T& item : items_) visit(item);
      return;
    }
    write_run();
    const std::size_t count = divide_up(written_, capacity_);
    const std::size_t page = std::max<std::size_t>(capacity_ / count, 64);
    items_.resize(count * page);
    std::vector<Run> runs(count);
    std::vector<std::pair<T, std::size_t>> heads;
    const auto advance = [&](std::size_t index) {
      Run& run = runs[index];
      if (run.loaded.empty()) {
        run.loaded = std::span(items_).subspan(index * page, std::min(page, run.unread.size()));
        file_->read(run.unread.begin * sizeof(T), run.loaded);
        run.unread.begin += run.loaded.size();
        if (run.loaded.empty()) return;
      }
      heads.emplace_back(run.loaded.front(), index);
      std::push_heap(heads.begin(), heads.end(), std::greater());
      run.loaded = run.loaded.subspan(1);
    };
    for (std::size_t index = 0; index < count; ++index) {
      runs[index].unread = {index * capacity_, std::min((index + 1) * capacity_, written_)};
      advance(index);
    }
    while (!heads.empty()) {
      std::pop_heap(heads.begin(), heads.end(), std::greater());
      const auto [item, index] = heads.back();
      heads.pop_back();
      visit(item);
      advance(index);
    }
  }

 private:
  struct Run {
    std::span<T> loaded;
    Range unread;
  };

  void write_run() {
    if (!file_) file_ = std::make_unique<system::ScratchFile>();
    std::sort(items_.begin(), items_.end());
    file_->write(written_ * sizeof(T), std::span(items_));
    written_ += items_.size();
    items_.clear();
  }

  std::size_t capacity_;
  std::vector<T> items_;
  std::unique_ptr<system::ScratchFile> file_;
  std::size_t written_ = 0;
};

}  // namespace sprat::table
