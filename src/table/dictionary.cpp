#include "table/dictionary.h"

#include <algorithm>
#include <functional>

namespace sprat::table {

namespace {

std::uint32_t hash_of(std::string_view level) {
  return static_cast<std::uint32_t>(std::hash<std::string_view>()(level));
}

}  // namespace

std::size_t Dictionary::place_of(std::string_view level, std::uint32_t hash) const {
  const std::size_t mask = slots_.size() - 1;
  for (std::size_t at = hash & mask;; at = (at + 1) & mask) {
    const Slot& slot = slots_[at];
    if (slot.code < 0 || (slot.hash == hash && levels_[slot.code] == level)) return at;
  }
}

std::int32_t Dictionary::code(std::string_view level) {
  if (2 * levels_.size() >= slots_.size()) grow();
  const std::uint32_t hash = hash_of(level);
  Slot& slot = slots_[place_of(level, hash)];
  if (slot.code < 0) {
    slot = {hash, static_cast<std::int32_t>(levels_.size())};
    levels_.emplace_back(level);
  }
  return slot.code;
}

std::optional<std::int32_t> Dictionary::find(std::string_view level) const {
  const std::int32_t code = slots_.empty() ? -1 : slots_[place_of(level, hash_of(level))].code;
  return code < 0 ? std::nullopt : std::optional(code);
}

void Dictionary::grow() {
  std::vector<Slot> larger(std::max<std::size_t>(16, 2 * slots_.size()));
  const std::size_t mask = larger.size() - 1;
  for (const Slot& slot : slots_) {
    if (slot.code < 0) continue;
    std::size_t at = slot.hash & mask;
    while (larger[at].code >= 0) at = (at + 1) & mask;
    larger[at] = slot;
  }
  slots_ = std::move(larger);
}

}  // namespace sprat::table
