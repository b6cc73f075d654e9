#pragma once

#include <string>
#include <string_view>

namespace sprat::report {

enum class Tone { info, warning, critical };

std::string_view tone_class(Tone tone);

/// Any bytes as text for an element or a quoted attribute, in HTML or SVG. Control characters,
/// invalid UTF-8 and the marks that reverse the direction of text become visible escapes.
std::string escaped(std::string_view text);

/// The same, but line feeds and tabs stay as they are.
std::string escaped_lines(std::string_view text);

}  // namespace sprat::report
