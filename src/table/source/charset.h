// Character encodings: telling which one a file has, and converting it to UTF-8.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "table/rules.h"
#include "table/source/bytes.h"

namespace sprat::table {

/// The encoding that a byte-order mark or the zero bytes of UTF-16 give away.
std::optional<std::string> evident_encoding(std::string_view bytes);

/// Whether the start of `bytes` has more control characters than any text would.
bool looks_binary(std::string_view bytes);

/// The offset of the first byte that is not UTF-8, or npos.
std::size_t find_invalid_utf8(std::string_view bytes);

struct EncodingGuess {
  std::string name;
  bool confident = false;
};

/// For bytes that are not valid UTF-8. The name is "utf-8" if they look like damaged UTF-8.
EncodingGuess guess_encoding(const Bytes& bytes, Rules rules);

/// The encoding in which `bytes` have the most words of the UTF-8 texts `known`, if they have any.
/// `guess` wins a tie.
std::optional<std::string> encoding_with_words(const Bytes& bytes, const std::string& guess,
                                               std::span<const std::string_view> known);

/// A user's name for an encoding in lower case, with common aliases resolved.
std::string canonical_encoding(std::string_view encoding);

/// Fails with the line of the first byte that `encoding` does not allow.
Bytes to_utf8(const std::string& name, const Bytes& bytes, const std::string& encoding,
              const Budget& budget);

/// For bytes that are not valid UTF-8: says on which line.
[[noreturn]] void fail_as_utf8(const std::string& name, const Bytes& bytes);

}  // namespace sprat::table
