#pragma once

#include <cstdio>
#include <string_view>

namespace sprat {

/// Writes a message as it is. A Windows console shows it as UTF-8, whatever its code page.
/// A failure is ignored, as there is nowhere left to report it.
void write_text(std::FILE* stream, std::string_view text);

}  // namespace sprat
