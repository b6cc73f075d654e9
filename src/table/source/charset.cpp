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
#include <type_traits>

#include "base/error.h"
#include "base/text.h"
#include "table/csv/tokenizer.h"
#include "table/values.h"

namespace sprat::table {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t head_size = 4096;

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

/// Counts over the runs of bytes outside ASCII, wherever in the file they are.
struct Runs {
  std::size_t count = 0;
  std::size_t bytes = 0;
  std::size_t utf8 = 0;
  /// Like accents in Western text: one byte alone, or two within a word, as in "Größe".
  std::size_t western = 0;
  std::string sample;  ///< The runs with the letters around them.
  std::size_t sampled_to = 0;
};

/// Adds those from `start` on. No run crosses a line end, so the text can come in pieces.
void add_runs(std::string_view bytes, std::size_t start, Runs& runs) {
  constexpr std::size_t sample_size = std::size_t{1} << 16;
  std::size_t& copied = runs.sampled_to;
  for (std::size_t at = skip_ascii(bytes, start); at < bytes.size();) {
    std::size_t end = at;
    while (end < bytes.size() && is_high(bytes[end])) ++end;
    const std::string_view run = bytes.substr(at, end - at);
    const bool in_word =
        (at > 0 && is_lower(bytes[at - 1])) || (end < bytes.size() && is_lower(bytes[end]));
    ++runs.count;
    runs.bytes += run.size();
    runs.utf8 += find_invalid_utf8(run) == std::string_view::npos;
    runs.western += run.size() == 1 || (run.size() == 2 && in_word);
    if (runs.sample.size() < sample_size) {
      const std::size_t from = std::max(copied, at - std::min<std::size_t>(at, 1));
      copied = std::min(end + 1, bytes.size());
      runs.sample += bytes.substr(from, std::min(copied - from, sample_size));
    }
    at = skip_ascii(bytes, end);
  }
}

Runs survey_runs(const Bytes& bytes) {
  Runs runs;
  const char* start = bytes.view().data();
  bytes.for_each_piece(bytes.view(), [&](std::string_view piece) {
    add_runs({start, piece.data() + piece.size()}, piece.data() - start, runs);
    return true;
  });
  return runs;
}

/// Whether every byte outside ASCII starts a two-byte or four-byte GB18030 sequence.
bool fits_gb18030(std::string_view bytes) {
  const auto within = [&](std::size_t at, unsigned low, unsigned high) {
    const unsigned byte = at < bytes.size() ? static_cast<unsigned char>(bytes[at]) : 0;
    return byte >= low && byte <= high && byte != 0x7f;
  };
  for (std::size_t at = skip_ascii(bytes, 0); at < bytes.size(); at = skip_ascii(bytes, at)) {
    if (!within(at, 0x81, 0xfe)) return false;
    if (within(at + 1, 0x40, 0xfe)) {
      at += 2;
    } else if (within(at + 1, '0', '9') && within(at + 2, 0x81, 0xfe) && within(at + 3, '0', '9')) {
      at += 4;
    } else {
      return false;
    }
  }
  return true;
}

/// Empty if uchardet has no opinion.
std::string statistical_guess(std::string_view sample) {
  const std::unique_ptr<uchardet, decltype(&uchardet_delete)> detector(uchardet_new(),
                                                                       uchardet_delete);
  if (uchardet_handle_data(detector.get(), sample.data(), sample.size()) != 0) {
    throw std::bad_alloc();
  }
  uchardet_data_end(detector.get());
  return canonical_encoding(uchardet_get_charset(detector.get()));
}

using Converter = std::unique_ptr<std::remove_pointer_t<iconv_t>, decltype(&iconv_close)>;

/// Null if this system does not know `encoding`.
Converter open_converter(const std::string& encoding) {
  // To iconv, an empty name is the locale's encoding, and "//IGNORE" drops bad bytes.
  if (encoding.empty() || encoding.find('/') != std::string::npos) return {nullptr, iconv_close};
  iconv_t handle = iconv_open("UTF-8", encoding.c_str());
  return {reinterpret_cast<std::intptr_t>(handle) == -1 ? nullptr : handle, iconv_close};
}

[[noreturn]] void fail_decoding(const std::string& name, std::size_t lines_before, char byte,
                                std::string_view encoding) {
  fail(fmt::format("{} line {}: byte 0x{:02x} is not valid {}.", name, 1 + lines_before,
                   static_cast<unsigned char>(byte), printable(encoding)),
       "Mend that line if the file is damaged or mixes encodings, or else give --encoding.");
}

}  // namespace

std::optional<std::string> evident_encoding(std::string_view bytes) {
  if (bytes.starts_with(utf8_mark)) return "utf-8";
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

EncodingGuess guess_encoding(const Bytes& bytes) {
  const Runs runs = survey_runs(bytes);
  const bool western = 2 * runs.western > runs.count;
  bool chinese = !western;
  if (chinese) {
    bytes.for_each_piece(bytes.view(),
                         [&](std::string_view piece) { return chinese = fits_gb18030(piece); });
  }
  // About one Chinese character in five is valid UTF-8 by chance, so a few such runs prove nothing.
  if (chinese ? runs.utf8 > 4 * (runs.count - runs.utf8) && runs.bytes > 2 * runs.count
              : 2 * runs.utf8 >= runs.count) {
    return {"utf-8"};
  }
  if (western) return {"windows-1252"};

  // Letter frequencies tell GB18030 from Korean, Japanese or Cyrillic, given enough letters.
  const std::string likely = statistical_guess(runs.sample);
  if (chinese && (likely == "gb18030" || likely.empty())) return {"gb18030"};
  if (chinese && runs.bytes < 200) return {"gb18030", false};
  if (likely != "utf-8" && open_converter(likely)) return {likely, false};
  return {chinese ? "gb18030" : "windows-1252", false};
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
  const Converter converter = open_converter(encoding);
  if (!converter) {
    fail_usage(fmt::format("--encoding: {} is not an encoding this system knows.", quote(encoding)),
               "Common ones are utf-8, utf-16, gb18030 and windows-1252; `iconv -l` lists all.");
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
