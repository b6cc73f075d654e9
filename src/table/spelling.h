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

/// In Unicode's form NFKC, with case folded and without the characters that do not show.
/// The result is in `characters`, whose memory is used again.
void fold_characters(std::string_view text, std::u32string& characters);

enum class CharacterClass {
  blank,
  in_word,
  alone,  ///< Punctuation, a symbol, or a character of a script that leaves no spaces.
};
CharacterClass class_of(char32_t c);

/// The same in UTF-8, with each run of blanks as one space.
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
