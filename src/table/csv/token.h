#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "table/csv/tokenizer.h"

namespace sprat::table {

/// A field with a copy of its first bytes. Most fields have no more, and so are parsed, hashed and
/// compared without a loop or a branch on their length.
struct Token {
  static constexpr std::size_t head_size = 16;
  using Head = std::array<std::uint64_t, 2>;

  Head head;             ///< With zeros after the field's last byte.
  std::uint64_t extent;  ///< Twice its size, plus one if it is escaped.
  const char* data;

  static Token of(Field field) {
    Token token = {{}, 2 * field.text.size() + field.escaped, field.text.data()};
    field.text.copy(reinterpret_cast<char*>(token.head.data()), head_size);
    return token;
  }

  /// The same but quicker, where a whole head can be read at the field's start.
  static Token of_padded(Field field) {
    Head head{};
    std::memcpy(head.data(), field.text.data(), head_size);
    const Head& mask = masks[std::min(field.text.size(), head_size)];
    return {{head[0] & mask[0], head[1] & mask[1]},
            2 * field.text.size() + field.escaped,
            field.text.data()};
  }

  std::size_t size() const { return extent / 2; }
  std::string_view text() const { return {data, size()}; }
  Field field() const { return {text(), extent % 2 != 0}; }

  /// For each size of a head, its bytes set.
  static constexpr auto masks = [] {
    std::array<Head, head_size + 1> all{};
    for (std::size_t size = 0; size < all.size(); ++size) {
      for (std::size_t byte = 0; byte < size; ++byte)
        all[size][byte / 8] |= std::uint64_t{0xff} << byte % 8 * 8;
    }
    return all;
  }();
};

}  // namespace sprat::table
