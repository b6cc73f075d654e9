#include "table/source/charset.h"

#include <fmt/core.h>
#include <iconv.h>
#include <uchardet.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <memory>
#include <new>
#include <set>
#include <type_traits>

#include "base/error.h"
#include "base/text.h"
#include "table/spelling.h"
#include "table/values.h"

namespace sprat::table {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t head_size = 4096;
/// From fewer different words, uchardet picks a Latin code page almost at random.
constexpr std::size_t telling_words = 4;

bool is_high(char c) { return static_cast<unsigned char>(c) >= 0x80; }

/// The offset of the first byte outside ASCII from `at` on, or the size.
std::size_t skip_ascii(std::string_view bytes, std::size_t at) {
  std::array<std::uint64_t, 4> words{};
  for (; at + sizeof words <= bytes.size(); at += sizeof words) {
    std::memcpy(words.data(), bytes.data() + at, sizeof words);
    if (((words[0] | words[1] | words[2] | words[3]) & 0x8080808080808080) != 0) break;
  }
  while (at < bytes.size() && !is_high(bytes[at])) ++at;
  return at;
}

using Iconv = std::unique_ptr<std::remove_pointer_t<iconv_t>, decltype(&iconv_close)>;

/// Null if this system does not know `encoding`.
Iconv open_converter(const std::string& encoding) {
  // To iconv, an empty name is the locale's encoding, and "//IGNORE" drops bad bytes.
  if (encoding.empty() || encoding.find('/') != std::string::npos) return {nullptr, iconv_close};
  iconv_t handle = iconv_open("UTF-8", encoding.c_str());
  return {reinterpret_cast<std::intptr_t>(handle) == -1 ? nullptr : handle, iconv_close};
}

[[noreturn]] void fail_decoding(const std::string& name, std::size_t lines_before, char byte,
                                std::string_view encoding) {
  fail(tr("{} line {}: byte 0x{:02x} is not valid {}.", name, 1 + lines_before,
          static_cast<unsigned char>(byte), printable(encoding)),
       tr("Mend that line if the file is damaged or mixes encodings, or else give --encoding."));
}

/// The first words that have a byte outside ASCII. Numbers tell a detector nothing, and it is slow.
struct WordSample {
  std::string text;
  std::size_t words = 0;
  std::size_t utf8_words = 0;
  std::set<std::string> different;  ///< The first few.
};

WordSample sample_words(const Bytes& bytes) {
  constexpr std::size_t most = std::size_t{1} << 16;
  constexpr std::string_view breaks = " \t\r\n,;\"";  // None is ever part of a longer character.
  WordSample sample;
  bytes.for_each_piece(bytes.view(), [&](std::string_view piece) {
    for (std::size_t at = 0;
         (at = skip_ascii(piece, at)) < piece.size() && sample.text.size() < most;) {
      const std::size_t start = piece.find_last_of(breaks, at) + 1;
      at = std::min(piece.find_first_of(breaks, at), piece.size());
      const std::string_view word = piece.substr(start, at - start);
      sample.text.append(word.substr(0, most)) += ' ';
      ++sample.words;
      if (sample.different.size() < telling_words) sample.different.emplace(word);
      sample.utf8_words += find_invalid_utf8(word) == std::string_view::npos;
    }
    return sample.text.size() < most;
  });
  return sample;
}

/// Empty if uchardet has no opinion.
std::string detect(std::string_view text, std::size_t times) {
  const std::unique_ptr<uchardet, decltype(&uchardet_delete)> detector(uchardet_new(),
                                                                       uchardet_delete);
  for (; times > 0; --times)
    if (uchardet_handle_data(detector.get(), text.data(), text.size()) != 0) throw std::bad_alloc();
  uchardet_data_end(detector.get());
  return canonical_encoding(uchardet_get_charset(detector.get()));
}

struct DoubleBytes {
  unsigned char first_lead, last_lead, first_trail;
};
constexpr DoubleBytes gbk = {0x81, 0xfe, 0x40};
/// GB 2312's punctuation and its 3,755 commonest characters.
constexpr DoubleBytes common_chinese = {0xa1, 0xd7, 0xa1};
/// Big5's punctuation and its 5,401 commonest.
constexpr DoubleBytes common_big5 = {0xa1, 0xc6, 0x40};

/// Whether all that is not ASCII is in `set`.
bool fits(std::string_view text, DoubleBytes set) {
  for (std::size_t at = 0; (at = skip_ascii(text, at)) + 1 < text.size(); at += 2) {
    const auto lead = static_cast<unsigned char>(text[at]);
    const auto trail = static_cast<unsigned char>(text[at + 1]);
    if (lead < set.first_lead || lead > set.last_lead || trail < set.first_trail) return false;
  }
  return true;
}

/// For text that uchardet finds to be in the Latin code page `detected`.
EncodingGuess guess_code_page(const WordSample& sample, const std::string& detected) {
  const std::string_view text = sample.text;
  // The pages agree on these, such as ä, é, ß and °.
  constexpr std::string_view shared =
      "\x80\x92\x93\x94\x96\xa0\xb0\xc4\xc9\xd3\xd6\xdc\xdf\xe1\xe4\xe9\xed\xf3\xf6\xfa\xfc";
  const auto differs = [&](char c) {
    return is_high(c) && shared.find(c) == std::string_view::npos;
  };
  if (sample.different.size() == telling_words && std::ranges::any_of(text, differs)) {
    if (detected == "windows-1250" || detected == "iso-8859-2") return {detected};
    if (detected == "iso-8859-9") return {"windows-1254"};
    if (detected == "iso-8859-13" || detected == "windows-1257") return {"windows-1257"};
  }
  // In Windows-1252 these are signs such as ³ and ¿, or Icelandic. Elsewhere they are letters.
  constexpr std::string_view odd =
      "\x8f\x9f\xa3\xa5\xaf\xb1\xb3\xb6\xb9\xbc\xbe\xbf\xd0\xdd\xde\xf0\xfd\xfe";
  bool doubtful = false;
  for (std::size_t at = 1; at + 1 < text.size(); ++at) {
    doubtful = doubtful || (odd.find(text[at]) != std::string_view::npos &&
                            is_letter(text[at - 1]) && (text[at - 1] != 'm' || text[at] != '\xb3'));
  }
  return {"windows-1252", !doubtful};
}

/// Empty unless `text` is valid in `encoding`.
std::string converted(std::string text, const std::string& encoding) {
  const Iconv converter = open_converter(encoding);
  std::string result(4 * text.size(), '\0');
  char* in = text.data();
  char* out = result.data();
  std::size_t in_left = text.size();
  std::size_t out_left = result.size();
  if (!converter || iconv(converter.get(), &in, &in_left, &out, &out_left) != 0) return {};
  result.resize(result.size() - out_left);
  return result;
}

void add_foreign_words(std::string_view text, std::set<std::string>& words) {
  if (skip_ascii(text, 0) == text.size()) return;
  for (std::string& word : words_of(text)) {
    if (std::ranges::any_of(word, is_high)) words.insert(std::move(word));
  }
}

}  // namespace

std::optional<std::string> evident_encoding(std::string_view bytes) {
  if (bytes.starts_with(utf8_bom)) return "utf-8";
  if (bytes.starts_with("\xff\xfe\0\0"sv)) return "utf-32le";
  if (bytes.starts_with("\0\0\xfe\xff"sv)) return "utf-32be";
  if (bytes.starts_with("\xff\xfe")) return "utf-16le";
  if (bytes.starts_with("\xfe\xff")) return "utf-16be";
  if (bytes.starts_with("\x84\x31\x95\x33")) return "gb18030";

  // In any script, delimiters, digits and line ends are ASCII: a zero byte on one side only.
  const std::string_view head = bytes.substr(0, head_size);
  std::size_t little = 0;
  std::size_t big = 0;
  for (std::size_t at = 0; at + 1 < head.size(); at += 2) {
    little += head[at + 1] == '\0' && head[at] != '\0' && !is_high(head[at]);
    big += head[at] == '\0' && head[at + 1] != '\0' && !is_high(head[at + 1]);
  }
  const std::size_t enough = std::max<std::size_t>(head.size() / 16, 2);
  if (little >= enough && little > 8 * big && head.find("\n\0"sv) != std::string_view::npos) {
    return "utf-16le";
  }
  if (big >= enough && big > 8 * little && head.find("\0\n"sv) != std::string_view::npos) {
    return "utf-16be";
  }
  return std::nullopt;
}

bool looks_binary(std::string_view bytes) {
  const std::string_view head = bytes.substr(0, head_size);
  std::size_t zeros = 0;
  std::size_t controls = 0;
  for (const char c : head) {
    zeros += c == '\0';
    controls += (c > '\1' && c < '\t') || (c > '\r' && c < '\x1a');
  }
  return zeros > head.size() / 3 || controls > 2 + head.size() / 50;
}

std::size_t find_invalid_utf8(std::string_view bytes) {
  for (std::size_t at = skip_ascii(bytes, 0); at < bytes.size();) {
    const std::size_t length = utf8_sequence_length(bytes.substr(at));
    if (length == 0) return at;
    at += length;
    if (length == 1) at = skip_ascii(bytes, at);
  }
  return std::string_view::npos;
}

EncodingGuess guess_encoding(const Bytes& bytes, Rules rules) {
  const WordSample sample = sample_words(bytes);
  // Read as GB18030, such text would have rare characters, and lack half of the common ones.
  EncodingGuess chinese = rules.tells_code_pages() && fits(sample.text, common_big5) &&
                                  !fits(sample.text, common_chinese)
                              ? EncodingGuess{"big5"}
                              : EncodingGuess{"gb18030", true};
  if (detect(sample.text, 1) == "gb18030") return chinese;
  // uchardet ignores a few characters unless they are repeated. It then takes Chinese for any of
  // several sets, though not for Korean. Nobody saves a table as EUC-TW.
  const std::string name = detect(sample.text, 1 + 1000 / sample.text.size());
  const bool doubtful = name == "euc-tw" || (sample.text.size() < 300 && name != "uhc");
  if (doubtful && fits(sample.text, common_chinese)) return {"gb18030"};
  if (2 * sample.utf8_words >= sample.words) return {"utf-8"};
  // Chinese is now and then valid UTF-8 by chance, which misleads it.
  if (name == "utf-8" || name.empty()) return {fits(sample.text, gbk) ? "gb18030" : "windows-1252"};
  static constexpr auto latin = std::to_array<std::string_view>(
      {"iso-8859-1", "iso-8859-2", "iso-8859-3", "iso-8859-4", "iso-8859-9", "iso-8859-10",
       "iso-8859-13", "iso-8859-15", "iso-8859-16", "windows-1250", "windows-1252", "windows-1257",
       "windows-1258", "ibm852", "mac-centraleurope", "viscii", "ascii"});
  if (std::ranges::find(latin, name) != latin.end()) {
    return rules.tells_code_pages() ? guess_code_page(sample, name)
                                    : EncodingGuess{"windows-1252", true};
  }
  if (name == "gb18030") return {chinese.name};
  return {open_converter(name) ? name : "utf-8"};
}

std::optional<std::string> encoding_with_words(const Bytes& bytes, const std::string& guess,
                                               std::span<const std::string_view> known) {
  const std::string sample = sample_words(bytes).text;
  if (sample.empty()) return std::nullopt;
  std::set<std::string> wanted;
  for (const std::string_view text : known) add_foreign_words(text, wanted);
  if (wanted.empty()) return std::nullopt;

  std::optional<std::string> best;
  std::ptrdiff_t most = 0;
  for (const char* encoding :
       {guess.c_str(),  "windows-1252", "gb18030",      "big5",         "cp932",
        "euc-jp",       "cp949",        "windows-1250", "windows-1251", "windows-1253",
        "windows-1254", "windows-1255", "windows-1256", "windows-1257", "cp874",
        "iso-8859-2",   "koi8-r",       "cp866",        "cp850",        "macintosh"}) {
    std::set<std::string> words;
    add_foreign_words(converted(sample, encoding), words);
    const std::ptrdiff_t count =
        std::ranges::count_if(words, [&](const auto& word) { return wanted.contains(word); });
    if (count > most) best = encoding;
    most = std::max(most, count);
  }
  return best;
}

std::string canonical_encoding(std::string_view encoding) {
  std::string name = lower_case(trim(encoding));
  if (name == "utf8" || name == "utf-8-sig") return "utf-8";
  if (name == "utf16") return "utf-16";
  if (name == "utf-16-le") return "utf-16le";
  if (name == "utf-16-be") return "utf-16be";
  if (name == "gbk" || name == "gb2312" || name == "cp936") return "gb18030";
  if (name == "cp1252") return "windows-1252";
  if (name == "latin-1" || name == "latin1") return "iso-8859-1";
  return name;
}

Bytes to_utf8(const std::string& name, const Bytes& bytes, const std::string& encoding,
              const Budget& budget) {
  const Iconv converter = open_converter(encoding);
  if (!converter) {
    fail_usage(
        tr("--encoding: {} is not an encoding this system knows.", quote(encoding)),
        tr("Common ones are utf-8, utf-16, gb18030 and windows-1252; `iconv -l` lists all."));
  }
  Spool text(name, budget);
  const std::string_view all = bytes.view();
  char* in = const_cast<char*>(all.data());  // iconv only reads it.
  std::size_t in_left = all.size();
  const char* released = in;
  std::array<char, 1 << 14> block{};
  for (bool flushed = false; !flushed;) {
    char* out = block.data();
    std::size_t out_left = block.size();
    flushed = in_left == 0;
    const std::size_t result =
        iconv(converter.get(), flushed ? nullptr : &in, &in_left, &out, &out_left);
    const bool invalid = result == static_cast<std::size_t>(-1) && errno != E2BIG;
    text.append({block.data(), out});
    if (invalid) {
      const Bytes before = std::move(text).finish();
      fail_decoding(name, before.count_lines(before.view()), in_left > 0 ? *in : all.back(),
                    encoding);
    }
    if (in - released < 1 << 20) continue;
    bytes.passed({released, in});
    released = in;
  }
  return std::move(text).finish();
}

void fail_as_utf8(const std::string& name, const Bytes& bytes) {
  std::size_t lines = 0;
  char byte = 0;
  bytes.for_each_piece(bytes.view(), [&](std::string_view piece) {
    const std::size_t at = find_invalid_utf8(piece);
    lines += count_line_ends(piece.substr(0, at));
    if (at != std::string_view::npos) byte = piece[at];
    return at == std::string_view::npos;
  });
  fail_decoding(name, lines, byte, "utf-8");
}

}  // namespace sprat::table
