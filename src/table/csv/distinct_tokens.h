// The different cells of one column of a chunk, so that each spelling is interpreted only once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "table/csv/token.h"

namespace sprat::table {

class DistinctTokens {
 public:
  struct Entry {
    Token token;
    std::uint32_t first_row = 0;
    std::uint32_t count = 0;
  };

  /// Returns the index of its entry. Rows rise.
  std::int32_t add(const Token& token, std::size_t row);
  /// The same for tokens in consecutive rows.
  void add(std::span<const Token> tokens, std::size_t first_row, std::int32_t* indices);

  /// In order of first appearance.
  std::span<const Entry> entries() const { return entries_; }

 private:
  std::int32_t insert(std::size_t slot, const Token& token, std::size_t row);

  std::vector<Entry> entries_;
  std::vector<std::int32_t> slots_ = {-1, -1};  ///< Linear probing. A power of two long.
  int shift_ = 63;
};

}  // namespace sprat::table
