#include "table/source/limits.h"

#include "base/error.h"
#include "base/text.h"
#include "system/machine.h"

namespace sprat::table {

void require_memory(const std::string& name, double bytes) {
  // Asking the system takes longer than reading a small table.
  if (bytes < 16 << 20) return;
  const auto available = static_cast<double>(system::available_memory());
  if (bytes <= available) return;
  fail(tr("{}: reading it needs another {} of memory, but {} is free.", name, byte_size(bytes),
          byte_size(available)),
       tr("Use fewer rows or columns, or a machine with more memory."));
}

}  // namespace sprat::table
