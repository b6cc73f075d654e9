#include <io.h>

#include "system/streams.h"
#include "system/windows/win32.h"

namespace sprat {

void write_text(std::FILE* stream, std::string_view text) {
  std::fflush(stream);
  const int descriptor = ::_fileno(stream);
  if (descriptor < 0) return;  // A program with windows may have no streams.
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the C library gives handles as numbers.
  auto* const handle = reinterpret_cast<HANDLE>(::_get_osfhandle(descriptor));
  if (win32::is_console(handle)) {
    win32::write_console(handle, text);
  } else {
    win32::write_all(handle, text);
  }
}

}  // namespace sprat
