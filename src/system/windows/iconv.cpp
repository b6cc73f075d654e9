#include "system/windows/iconv.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <optional>
#include <string>
#include <string_view>

#include "system/windows/win32.h"

namespace sprat::system::win32 {
namespace {

// Windows' numbers for encodings. It does not convert the first four itself.
constexpr UINT utf16le = 1200;
constexpr UINT utf16be = 1201;
constexpr UINT utf32le = 12000;
constexpr UINT utf32be = 12001;
constexpr UINT gbk = 936;
constexpr UINT gb18030 = 54936;

/// In lower case, without the punctuation that spellings differ in.
std::string plain_name(std::string_view name) {
  std::string plain;
  for (const char c : name) {
    if (c != '-' && c != '_') plain += c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c;
  }
  return plain;
}

std::optional<UINT> number_after(std::string_view name, std::string_view prefix) {
  if (!name.starts_with(prefix)) return {};
  UINT number = 0;
  const char* end = name.data() + name.size();
  const auto [stop, error] = std::from_chars(name.data() + prefix.size(), end, number);
  return error == std::errc() && stop == end ? std::optional(number) : std::nullopt;
}

std::optional<UINT> code_page(const std::string& name) {
  constexpr std::pair<std::string_view, UINT> known[] = {{"utf8", CP_UTF8},
                                                         {"utf16", utf16le},
                                                         {"utf16le", utf16le},
                                                         {"utf16be", utf16be},
                                                         {"utf32", utf32le},
                                                         {"utf32le", utf32le},
                                                         {"utf32be", utf32be},
                                                         {"gb18030", gb18030},
                                                         {"gbk", gbk},
                                                         {"gb2312", gbk},
                                                         {"big5", 950},
                                                         {"shiftjis", 932},
                                                         {"sjis", 932},
                                                         {"eucjp", 20932},
                                                         {"euckr", 949},
                                                         {"uhc", 949},
                                                         {"koi8r", 20866},
                                                         {"koi8u", 21866},
                                                         {"tis620", 874},
                                                         {"iso885911", 874},
                                                         {"macintosh", 10000},
                                                         {"maccyrillic", 10007},
                                                         {"maccentraleurope", 10029},
                                                         {"ascii", 20127},
                                                         {"usascii", 20127}};
  for (const auto& [spelling, page] : known) {
    if (name == spelling) return page;
  }
  if (const auto part = number_after(name, "iso8859"); part && *part >= 1 && *part <= 16) {
    return 28590 + *part;
  }
  for (const std::string_view prefix : {"windows", "cp", "ibm"}) {
    // The lowest numbers stand for the machine's own settings.
    if (const auto page = number_after(name, prefix); page && *page > CP_THREAD_ACP) return page;
  }
  return {};
}

bool is_surrogate(char32_t code) { return code >= 0xd800 && code <= 0xdfff; }

char32_t from_surrogates(char32_t high, char32_t low) {
  return 0x10000 + ((high - 0xd800) << 10) + (low - 0xdc00);
}

/// Returns how many of `bytes` it filled.
std::size_t encode_utf8(char32_t code, std::array<char, 4>& bytes) {
  const std::size_t size = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
  for (std::size_t at = size - 1; at > 0; --at, code >>= 6) {
    bytes[at] = static_cast<char>(0x80 | (code & 0x3f));
  }
  constexpr std::array<char32_t, 4> leads = {0, 0xc0, 0xe0, 0xf0};
  bytes[0] = static_cast<char>(leads[size - 1] | code);
  return size;
}

}  // namespace

class Decoder {
 public:
  struct Character {
    int error = 0;  ///< EILSEQ if the bytes are wrong, and EINVAL if there are too few.
    std::size_t size = 0;
    std::optional<char32_t> code;  ///< Nothing for a byte-order mark.
  };

  /// Null if the system cannot decode it a character at a time.
  static Decoder* open(const std::string& name) {
    const std::optional<UINT> page = code_page(name);
    if (!page) return nullptr;
    Decoder decoder(*page, name == "utf16" || name == "utf32");
    return decoder.unit_ > 1 || decoder.learn_bytes() ? new Decoder(decoder) : nullptr;
  }

  Character next(std::string_view bytes) {
    if (unit_ > 1) return next_unicode(bytes);
    const Character& alone = single_[static_cast<unsigned char>(bytes[0])];
    if (alone.error != EINVAL) return alone;
    const std::size_t size = sequence_size(bytes);
    return bytes.size() < size ? Character{EINVAL} : convert(bytes.substr(0, size));
  }

 private:
  Decoder(UINT page, bool reads_mark)
      : page_(page),
        unit_(page == utf16le || page == utf16be   ? 2
              : page == utf32le || page == utf32be ? 4
                                                   : 1),
        big_endian_(page == utf16be || page == utf32be),
        reads_mark_(reads_mark) {}

  bool learn_bytes() {
    // Wine has only the two-byte part of GB18030. It then refuses the rest.
    if (page_ == gb18030 && !::IsValidCodePage(gb18030)) page_ = gbk;
    CPINFO info{};
    const bool own_rule = page_ == gb18030 || page_ == CP_UTF8;
    if (!::GetCPInfo(page_, &info) || (info.MaxCharSize > 2 && !own_rule)) return false;
    for (unsigned byte = 0; byte < single_.size(); ++byte) {
      const auto c = static_cast<char>(byte);
      const bool leads = own_rule ? byte > 0x80 && byte < 0xff
                                  : ::IsDBCSLeadByteEx(page_, static_cast<BYTE>(byte)) != 0;
      single_[byte] = leads ? Character{EINVAL} : convert({&c, 1});
      // Windows passes the bytes that a code page leaves undefined as controls or private
      // characters. Elsewhere they are errors, and the same file must read the same.
      const char32_t code = single_[byte].code.value_or(0);
      const bool is_iso = page_ > 28590 && page_ <= 28606;
      if ((code >= 0x80 && code < 0xa0 && !is_iso) || (code >= 0xe000 && code < 0xf8ff) ||
          (byte >= 0x80 && page_ == 20127)) {
        single_[byte] = {EILSEQ};
      }
    }
    return true;
  }

  std::size_t sequence_size(std::string_view bytes) const {
    const auto lead = static_cast<unsigned char>(bytes[0]);
    if (page_ == CP_UTF8) return lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    return page_ == gb18030 && bytes.size() > 1 && bytes[1] >= '0' && bytes[1] <= '9' ? 4 : 2;
  }

  Character convert(std::string_view bytes) const {
    std::array<wchar_t, 2> units{};
    const int count = ::MultiByteToWideChar(page_, MB_ERR_INVALID_CHARS, bytes.data(),
                                            static_cast<int>(bytes.size()), units.data(), 2);
    if (count == 1) return {0, bytes.size(), units[0]};
    if (count == 2 && IS_SURROGATE_PAIR(units[0], units[1])) {
      return {0, bytes.size(), from_surrogates(units[0], units[1])};
    }
    return {EILSEQ};
  }

  char32_t unit_at(std::string_view bytes, std::size_t offset) const {
    char32_t value = 0;
    for (std::size_t at = 0; at < unit_; ++at) {
      const char byte = bytes[offset + (big_endian_ ? at : unit_ - 1 - at)];
      value = value << 8 | static_cast<unsigned char>(byte);
    }
    return value;
  }

  Character next_unicode(std::string_view bytes) {
    if (bytes.size() < unit_) return {EINVAL};
    const char32_t first = unit_at(bytes, 0);
    if (std::exchange(reads_mark_, false)) {
      big_endian_ = first == (unit_ == 2 ? 0xfffe : 0xfffe0000);
      if (big_endian_ || first == 0xfeff) return {0, unit_};
    }
    if (!is_surrogate(first))
      return first > 0x10ffff ? Character{EILSEQ} : Character{0, unit_, first};
    if (unit_ == 4 || !IS_HIGH_SURROGATE(first)) return {EILSEQ};
    if (bytes.size() < 4) return {EINVAL};
    const char32_t second = unit_at(bytes, 2);
    if (!IS_LOW_SURROGATE(second)) return {EILSEQ};
    return {0, 4, from_surrogates(first, second)};
  }

  UINT page_;
  std::size_t unit_;
  bool big_endian_;
  bool reads_mark_;
  std::array<Character, 256> single_{};  ///< What each byte is alone. EINVAL if it starts more.
};

}  // namespace sprat::system::win32

iconv_t iconv_open(const char* to, const char* from) {
  using namespace sprat::system::win32;
  if (plain_name(to) == "utf8") {
    if (Decoder* decoder = Decoder::open(plain_name(from))) return decoder;
  }
  errno = EINVAL;
  return reinterpret_cast<iconv_t>(std::intptr_t{-1});  // NOLINT(performance-no-int-to-ptr)
}

std::size_t iconv(iconv_t decoder, char** in, std::size_t* in_left, char** out,
                  std::size_t* out_left) {
  while (in != nullptr && *in != nullptr && *in_left > 0) {
    const auto character = decoder->next({*in, *in_left});
    std::array<char, 4> bytes{};
    const std::size_t size =
        character.code ? sprat::system::win32::encode_utf8(*character.code, bytes) : 0;
    if (character.error != 0 || size > *out_left) {
      errno = character.error != 0 ? character.error : E2BIG;
      return static_cast<std::size_t>(-1);
    }
    *out = std::copy_n(bytes.data(), size, *out);
    *out_left -= size;
    *in += character.size;
    *in_left -= character.size;
  }
  return 0;
}

int iconv_close(iconv_t decoder) {
  delete decoder;
  return 0;
}
