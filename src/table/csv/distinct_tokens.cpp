#include "table/csv/distinct_tokens.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace sprat::table {

namespace {

constexpr std::uint64_t low_factor = 0x9e3779b97f4a7c15;
constexpr std::uint64_t high_factor = 0xbf58476d1ce4e5b9;

/// Of any hash here, only the high bits are good.
std::uint64_t hash_head(const Token& token) {
  return token.head[0] * low_factor + token.head[1] * high_factor;
}

std::uint64_t hash_token(const Token& token) {
  constexpr std::size_t word_size = sizeof(std::uint64_t);
  std::uint64_t hash = hash_head(token);
  for (std::size_t at = Token::head_size; at < token.size(); at += word_size) {
    std::uint64_t word = 0;
    std::memcpy(&word, token.data + std::min(at, token.size() - word_size), word_size);
    hash = (std::rotl(hash, 32) ^ word) * low_factor;
  }
  return hash;
}

bool start_alike(const Token& a, const Token& b) {
  return ((a.head[0] ^ b.head[0]) | (a.head[1] ^ b.head[1]) | (a.extent ^ b.extent)) == 0;
}

}  // namespace

std::int32_t DistinctTokens::add(const Token& token, std::size_t row) {
  for (std::size_t at = hash_token(token) >> shift_;; at = (at + 1) & (slots_.size() - 1)) {
    const std::int32_t index = slots_[at];
    if (index < 0) return insert(at, token, row);
    Entry& entry = entries_[index];
    if (start_alike(entry.token, token) &&
        (token.size() <= Token::head_size || entry.token.text() == token.text())) {
      ++entry.count;
      return index;
    }
  }
}

void DistinctTokens::add(std::span<const Token> tokens, std::size_t first_row,
                         std::int32_t* indices) {
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    // Short tokens that are found at the first probe, with the table's shape in registers.
    const std::int32_t* const slots = slots_.data();
    Entry* const entries = entries_.data();
    for (const int shift = shift_; tokens[at].size() <= Token::head_size;) {
      const std::int32_t index = slots[hash_head(tokens[at]) >> shift];
      if (index < 0 || !start_alike(entries[index].token, tokens[at])) break;
      ++entries[index].count;
      indices[at] = index;
      if (++at == tokens.size()) return;
    }
    indices[at] = add(tokens[at], first_row + at);
  }
}

std::int32_t DistinctTokens::insert(std::size_t slot, const Token& token, std::size_t row) {
  const auto added = static_cast<std::int32_t>(entries_.size());
  slots_[slot] = added;
  entries_.push_back({token, static_cast<std::uint32_t>(row), 1});
  // A collision costs a mispredicted branch, so the table is sparse while that takes little room.
  const std::size_t wanted =
      std::max(std::min<std::size_t>(32 * entries_.size(), 1024), 4 * entries_.size());
  if (wanted <= slots_.size()) return added;

  slots_.assign(std::bit_ceil(2 * wanted), -1);
  shift_ = std::countl_zero(slots_.size() - 1);
  for (std::int32_t index = 0; index <= added; ++index) {
    std::size_t at = hash_token(entries_[index].token) >> shift_;
    while (slots_[at] >= 0) at = (at + 1) & (slots_.size() - 1);
    slots_[at] = index;
  }
  return added;
}

}  // namespace sprat::table
