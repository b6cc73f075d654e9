// Telling what a file holds from its first bytes, and unpacking gzip and zstd.
#pragma once

#include <string>
#include <string_view>

#include "table/source/bytes.h"

namespace sprat::table {

/// "gzip", "zstd" or "none".
std::string_view detect_compression(std::string_view bytes);

/// Unpacks every member of gzip or zstd data. Fails if it is cut, corrupt or past the limits.
Bytes decompress(const std::string& name, const Bytes& packed, const Budget& budget);

/// Fails, saying what the file is, if it starts like a known format that is not delimited text.
void refuse_other_formats(const std::string& name, std::string_view bytes);

}  // namespace sprat::table
