// What a row's words say about its being a total.
#pragma once

#include <cstddef>
#include <string_view>

namespace sprat::table {

/// One of these two, or a number for each word such as "total".
using Mark = std::size_t;
inline constexpr Mark unmarked = 0;
inline constexpr Mark blank_label = 1;

constexpr bool is_word(Mark mark) { return mark > blank_label; }

/// Of a cell that has such a word, in any of some thirty languages. Otherwise `unmarked`.
Mark mark_of(std::string_view cell);

/// Whether the word is one like "average".
bool speaks_of_mean(Mark mark);

}  // namespace sprat::table
