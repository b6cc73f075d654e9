// gzip and zstd.
#pragma once

#include <string>
#include <string_view>

#include "table/source/bytes.h"

namespace sprat::table {

/// "gzip", "zstd" or "none".
std::string_view detect_compression(std::string_view bytes);

/// Unpacks every member of gzip or zstd data. Fails if it is cut, corrupt or past the limits.
Bytes decompress(const std::string& name, const Bytes& packed, const Budget& budget);

/// Each compresses a few megabytes at most.
std::string gzip_member(std::string_view bytes);
std::string zstd_frame(std::string_view bytes);

}  // namespace sprat::table
