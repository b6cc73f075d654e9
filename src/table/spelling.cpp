#include "table/spelling.h"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "base/text.h"
#include "table/values.h"

namespace sprat::table {
namespace {

/// Each of `letters` is the one at its place in `bases`, followed by `mark`.
struct Accented {
  char32_t mark;
  std::u32string_view letters;
  std::u32string_view bases;
};

constexpr auto accented = std::to_array<Accented>({
    {0x300, U"àèìòùǜǹѐѝḕṑẁầằềồờừỳ", U"aeiouünеиēōwâăêôơưy"},
    {0x301, U"áéíóúýćĺńŕśźǘǵǻǽǿΐάέήίΰόύώѓќḉḗḯḱḿṍṓṕṹẃấắếốớứ",
     U"aeiouyclnrszügåæøϊαεηιϋουωгкçēïkmõōpũwâăêôơư"},
    {0x302, U"âêîôûĉĝĥĵŝŵŷẑậệộ", U"aeioucghjswyzạẹọ"},
    {0x303, U"ãñõĩũṽẫẵẽễỗỡữỹ", U"anoiuvâăeêôơưy"},
    {0x304, U"āēīōūǖǟǡǣǭȫȭȱȳӣӯḡḹṝ", U"aeiouüäȧæǫöõȯyиуgḷṛ"},
    {0x306, U"ăĕğĭŏŭйўӂӑӗḝặ", U"aegiouиужаеȩạ"},
    {0x307, U"ċėġİżȧȯḃḋḟḣṁṅṗṙṡṥṧṩṫẇẋẏẛ", U"cegIzaobdfhmnprsśšṣtwxyſ"},
    {0x308, U"äëïöüÿϊϋёїӓӛӝӟӥӧӫӭӱӵӹḧṏṻẅẍẗ", U"aeiouyιυеіаәжзиоөэучыhõūwxt"},
    {0x309, U"ảẩẳẻểỉỏổởủửỷ", U"aâăeêioôơuưy"},
    {0x30a, U"åůẘẙ", U"auwy"},
    {0x30b, U"őűӳ", U"ouу"},
    {0x30c, U"čďěľňřšťžǎǐǒǔǚǧǩǯǰȟ", U"cdelnrstzaiouügkʒjh"},
    {0x30f, U"ȁȅȉȍȑȕѷ", U"aeioruѵ"},
    {0x311, U"ȃȇȋȏȓȗ", U"aeioru"},
    {0x31b, U"ơư", U"ou"},
    {0x323, U"ḅḍḥḳḷṃṇṛṣṭṿẉẓạẹịọợụựỵ", U"bdhklmnrstvwzaeioơuưy"},
    {0x324, U"ṳ", U"u"},
    {0x325, U"ḁ", U"a"},
    {0x326, U"șț", U"st"},
    {0x327, U"çģķļņŗşţȩḑḩ", U"cgklnrstedh"},
    {0x328, U"ąęįųǫ", U"aeiuo"},
    {0x32d, U"ḓḙḽṋṱṷ", U"delntu"},
    {0x32e, U"ḫ", U"h"},
    {0x330, U"ḛḭṵ", U"eiu"},
    {0x331, U"ḇḏḵḻṉṟṯẕẖ", U"bdklnrtzh"},
    {0x3099,
     U"がぎぐげござじずぜぞだぢづでどばびぶべぼゔガギグゲゴザジズゼゾダヂヅデドバビブベボヴヷヸヹ"
     U"ヺ",
     U"かきくけこさしすせそたちつてとはひふへほうカキクケコサシスセソタチツテトハヒフヘホウワヰヱ"
     U"ヲ"},
    {0x309a, U"ぱぴぷぺぽパピプペポ", U"はひふへほハヒフヘホ"},
});

/// Every `step`th character from `first` to `last` has its small letter `offset` further on.
struct Capitals {
  char32_t first;
  char32_t last;
  char32_t step;
  int offset;
};

constexpr auto capitals = std::to_array<Capitals>({
    {U'A', U'Z', 1, 32}, {U'À', U'Ö', 1, 32}, {U'Ø', U'Þ', 1, 32}, {U'Ā', U'Į', 2, 1},
    {U'Ĳ', U'Ķ', 2, 1},  {U'Ĺ', U'Ň', 2, 1},  {U'Ŋ', U'Ŷ', 2, 1},  {U'Ÿ', U'Ÿ', 1, -121},
    {U'Ź', U'Ž', 2, 1},  {U'Ơ', U'Ơ', 1, 1},  {U'Ư', U'Ư', 1, 1},  {U'Ǎ', U'Ǜ', 2, 1},
    {U'Ǹ', U'Ȟ', 2, 1},  {U'Ά', U'Ά', 1, 38}, {U'Έ', U'Ί', 1, 37}, {U'Ό', U'Ό', 1, 64},
    {U'Ύ', U'Ώ', 1, 63}, {U'Α', U'Ϋ', 1, 32}, {U'ς', U'ς', 1, 1},  {U'Ѐ', U'Џ', 1, 80},
    {U'А', U'Я', 1, 32}, {U'Ҋ', U'Ҿ', 2, 1},  {U'Ӑ', U'Ӿ', 2, 1},  {U'Ḁ', U'Ẕ', 2, 1},
    {U'Ạ', U'Ỿ', 2, 1},
});

/// A byte that is not UTF-8 counts as Latin-1.
char32_t take_character(std::string_view& text) {
  const std::size_t length = std::max<std::size_t>(utf8_sequence_length(text), 1);
  const char32_t c = code_point(text.substr(0, length));
  text.remove_prefix(length);
  return c;
}

void append_folded(char32_t c, std::string& out) {
  if (c >= U'！' && c <= U'～') c -= U'！' - U'!';
  if (std::u32string_view(U" \t\r\n\u00a0\u2009\u202f\u3000").find(c) !=
      std::u32string_view::npos) {
    if (!out.ends_with(' ')) out += ' ';
    return;
  }
  for (const Capitals& range : capitals) {
    if (c < range.first) break;
    if (c > range.last || (c - range.first) % range.step != 0) continue;
    c += range.offset;
    break;
  }
  if (c == U'ß') {
    out += "ss";
    return;
  }
  if (c >= U'가' && c <= U'힣') {
    const char32_t syllable = c - U'가';
    append_utf8(0x1100 + syllable / 588, out);
    append_utf8(0x1161 + syllable % 588 / 28, out);
    if (syllable % 28 != 0) append_utf8(0x11a7 + syllable % 28, out);
    return;
  }
  for (const Accented& row : std::span(accented).first(c < 0x80 ? 0 : accented.size())) {
    const std::size_t at = row.letters.find(c);
    if (at == std::u32string_view::npos) continue;
    append_folded(row.bases[at], out);
    return append_utf8(row.mark, out);
  }
  append_utf8(c, out);
}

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

std::string folded(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    if (is_letter(text[0]) || is_digit(text[0])) {
      result += to_lower(text[0]);
      text.remove_prefix(1);
    } else {
      append_folded(take_character(text), result);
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
