#include "table/spelling.h"

#include <utf8proc.h>

#include <algorithm>
#include <unordered_map>

#include "base/text.h"
#include "table/values.h"

namespace sprat::table {
namespace {

std::string as_written(std::string_view name) { return std::string(name); }

/// Between digits a separator tells "x1_1" from "x11".
std::string without_separators(std::string_view name) {
  std::string key;
  bool separated = false;
  for (const char c : folded(name)) {
    if (c == ' ' || c == '_' || c == '-' || c == '.') {
      separated = true;
      continue;
    }
    if (separated && is_digit(c) && (key.empty() || is_digit(key.back()))) key += ' ';
    key += c;
    separated = false;
  }
  return key;
}

}  // namespace

void fold_characters(std::string_view text, std::u32string& characters) {
  const auto options = static_cast<utf8proc_option_t>(UTF8PROC_COMPAT | UTF8PROC_DECOMPOSE |
                                                      UTF8PROC_CASEFOLD | UTF8PROC_IGNORE);
  const auto points = [&] { return reinterpret_cast<utf8proc_int32_t*>(characters.data()); };
  characters.clear();
  for (utf8proc_ssize_t count = std::ssize(text); count > std::ssize(characters);) {
    characters.resize(count);
    count = utf8proc_decompose(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                               std::ssize(text), points(), count, options);
    if (count < 0) return fold_characters(printable(text), characters);
    if (count < std::ssize(characters)) characters.resize(count);
  }
  characters.resize(utf8proc_normalize_utf32(points(), std::ssize(characters), UTF8PROC_COMPOSE));
}

CharacterClass class_of(char32_t c) {
  const utf8proc_property_t& about = *utf8proc_get_property(static_cast<utf8proc_int32_t>(c));
  const int category = about.category;
  if (category == UTF8PROC_CATEGORY_CC ||
      (category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP))
    return CharacterClass::blank;
  // Letters, marks and numbers come first. The wide ones are Chinese, Japanese and Korean.
  const bool in_word = category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO;
  return in_word && about.charwidth < 2 ? CharacterClass::in_word : CharacterClass::alone;
}

std::string folded(std::string_view text) {
  std::string result;
  std::u32string characters;
  fold_characters(text, characters);
  for (const char32_t c : characters) {
    if (class_of(c) != CharacterClass::blank) {
      append_utf8(c, result);
    } else if (!result.ends_with(' ')) {
      result += ' ';
    }
  }
  return result;
}

std::vector<std::string> words_of(std::string_view text) {
  const auto in_word = [](char c) { return is_letter(c) || (c & 0x80) != 0; };
  // From U+3000 on, scripts leave no space before or after a Latin word.
  const auto is_unspaced = [](char c) { return static_cast<unsigned char>(c) >= 0xe3; };
  std::vector<std::string> words;
  for (std::size_t at = 0, end = 1; at < text.size(); at = end++) {
    if (!in_word(text[at])) continue;
    const bool unspaced = is_unspaced(text[at]);
    while (end < text.size() && in_word(text[end]) &&
           !(unspaced ? is_letter(text[end]) : is_unspaced(text[end])) &&
           !(is_lower(text[end - 1]) && is_upper(text[end])))
      ++end;
    words.push_back(folded(text.substr(at, end - at)));
  }
  return words;
}

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

std::vector<std::optional<std::size_t>> match_names(std::span<const std::string> wanted,
                                                    std::span<const std::string> names) {
  struct Alike {
    std::vector<std::size_t> wanted;
    std::vector<std::size_t> names;
  };
  std::vector<std::optional<std::size_t>> places(wanted.size());
  std::vector<bool> taken(names.size());
  for (const auto key_of : {as_written, folded, without_separators}) {
    std::unordered_map<std::string, Alike> by_key;
    for (std::size_t at = 0; at < wanted.size(); ++at) {
      if (!places[at]) by_key[key_of(wanted[at])].wanted.push_back(at);
    }
    for (std::size_t at = 0; at < names.size() && !by_key.empty(); ++at) {
      const auto found = taken[at] ? by_key.end() : by_key.find(key_of(names[at]));
      if (found != by_key.end()) found->second.names.push_back(at);
    }
    for (const auto& [key, alike] : by_key) {
      if (key.empty() || alike.wanted.size() != 1 || alike.names.size() != 1) continue;
      places[alike.wanted[0]] = alike.names[0];
      taken[alike.names[0]] = true;
    }
  }
  return places;
}

}  // namespace sprat::table
