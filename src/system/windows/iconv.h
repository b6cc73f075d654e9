// Windows has no iconv. This is the part that the reader calls, which is decoding to UTF-8, over
// the system's code pages. Encodings with shift states, such as ISO-2022-JP, are not offered.
#pragma once

#include <cstddef>

namespace sprat::system::win32 {
class Decoder;
}

using iconv_t = sprat::system::win32::Decoder*;

iconv_t iconv_open(const char* to, const char* from);
std::size_t iconv(iconv_t decoder, char** in, std::size_t* in_left, char** out,
                  std::size_t* out_left);
int iconv_close(iconv_t decoder);
