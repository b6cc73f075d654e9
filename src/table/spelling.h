// Text that is the same to a person, however a program has written it.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace sprat::table {

/// In lower case, with accents apart from their letters, full-width forms as ASCII, and each run
/// of blanks as one space. It knows the Latin, Greek and Cyrillic letters, kana and Hangul.
std::string folded(std::string_view text);

/// Folded, and split at digits, ASCII punctuation and before capitals: "customerID2" is
/// "customer", "id".
std::vector<std::string> words_of(std::string_view text);

bool is_among(std::string_view word, std::initializer_list<std::string_view> words);

/// For each of `wanted`, its place among `names`. A name that is not there as it is may differ in
/// letter case, Unicode form, spaces, underscores, hyphens and dots, unless another could be meant.
std::vector<std::optional<std::size_t>> match_names(std::span<const std::string> wanted,
                                                    std::span<const std::string> names);

}  // namespace sprat::table
