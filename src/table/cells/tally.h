// How often each of a few things occurs in a column: its units, currencies or time zones.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

namespace sprat::table {

/// A cell to show in a message.
struct Example {
  std::size_t row = 0;
  std::string_view text;
};

/// Past `most` different keys it lists none, so that the order of the cells never matters.
template <typename Key, std::size_t most>
class Tally {
 public:
  struct Entry {
    Key key;
    std::size_t count = 0;
    Example first;
  };

  /// Returns its entry's example if that is now `example`, or else null.
  Example* add(const auto& key, Example example, std::size_t count) {
    total_ += count;
    if (overflowed_) return nullptr;
    const auto entry =
        std::ranges::find_if(entries_, [&](const Entry& own) { return own.key == key; });
    if (entry == entries_.end()) {
      if (entries_.size() == most) {
        overflow();
        return nullptr;
      }
      const auto later =
          std::ranges::find_if(entries_, [&](const Entry& own) { return own.key > key; });
      return &entries_.insert(later, {Key(key), count, example})->first;
    }
    entry->count += count;
    return example.row < entry->first.row ? &(entry->first = example) : nullptr;
  }

  void merge(const Tally& other) {
    for (const Entry& entry : other.entries_) add(entry.key, entry.first, entry.count);
    if (!other.overflowed_) return;
    total_ += other.total_;
    overflow();
  }

  /// In the order of their keys.
  std::span<const Entry> entries() const { return entries_; }
  std::size_t total() const { return total_; }
  /// The different keys, or one more than `most`.
  std::size_t size() const { return overflowed_ ? most + 1 : entries_.size(); }

  /// Of those whose key is `wanted`. Null if there is none.
  const Entry* commonest(const auto& wanted) const {
    const Entry* best = nullptr;
    for (const Entry& entry : entries_) {
      if (wanted(entry.key) && (best == nullptr || entry.count > best->count)) best = &entry;
    }
    return best;
  }

 private:
  void overflow() {
    overflowed_ = true;
    entries_.clear();
  }

  std::vector<Entry> entries_;
  std::size_t total_ = 0;
  bool overflowed_ = false;
};

}  // namespace sprat::table
