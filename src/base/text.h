// Small pieces of messages.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/language.h"

namespace sprat {

using TextRows = std::vector<std::vector<std::string>>;

/// Users' text made safe for a terminal: control characters and invalid UTF-8 become escapes.
std::string printable(std::string_view text);

/// The same for whole lines: line feeds and tabs stay. JSON keeps its meaning.
std::string printable_lines(std::string_view text);

/// Users' text for a message: printable, cut to 60 characters, in double quotes.
std::string quote(std::string_view text);

/// The first `limit` items, quoted: `"a", "b" and 3 more`.
std::string quote_list(std::span<const std::string> items, std::size_t limit = 8);

/// "a, b, c", with the language's own comma.
std::string comma_list(std::span<const std::string> items);

/// A sentence, to stand within another.
std::string without_full_stop(std::string_view sentence);

/// With thousands separators: "12,345".
std::string grouped(std::uint64_t value);

/// "1 row", "2,400 rows". `plural` defaults to `singular` plus "s". Both are literals: the
/// catalogue has the singular, as "{} row".
std::string count_of(std::uint64_t count, std::string_view singular, std::string_view plural = {});

/// "512 B", "1.5 GiB". A double, so that sizes past 64 bits can be reported.
std::string byte_size(double bytes);

/// "0.8 ms", "12 s", "3 min 20 s".
std::string duration(double seconds);

/// Without leading and trailing ASCII white space.
std::string_view trim(std::string_view text);

/// The pieces between separators, without the empty ones.
std::vector<std::string_view> split(std::string_view text, char separator);

/// The digits that `text` starts with, after any white space. Nothing for "max" or "-1".
std::optional<double> leading_number(std::string_view text);

/// The length of the valid UTF-8 sequence that `text` starts with, or 0 if there is none.
std::size_t utf8_sequence_length(std::string_view text);

/// Of one such sequence. A single byte stands for itself.
std::uint32_t code_point(std::string_view sequence);
/// The reverse.
void append_utf8(char32_t c, std::string& out);

}  // namespace sprat
