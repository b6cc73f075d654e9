#include "table/csv/splitter.h"

#include <algorithm>

#include "table/source/limits.h"

namespace sprat::table {
namespace {

/// Enough for many rows, since the one that it cuts is searched twice. A cell that is too long
/// never fits, so the Tokenizer reports it.
std::size_t window_for(std::size_t width) {
  return std::clamp<std::size_t>(128 * width, 8 << 10, max_cell_size / 4);
}

}  // namespace

Splitter::Splitter(const Body& body, std::string_view part, Wanted wanted)
    : end_(part.data() + part.size()),
      delimiter_(body.delimiter),
      window_(std::min(window_for(body.width), part.size())),
      line_ends_(Buffer<LineEnd>::uninitialized(window_ + CsvKernels::slack)) {
  if (wanted == Wanted::fields)
    field_ends_ = Buffer<std::uint32_t>::uninitialized(window_ + CsvKernels::slack);
}

bool Splitter::search(const char* start) {
  origin_ = start;
  next_ = 0;
  lines_ = kernels_.find_separators({start, std::min<std::size_t>(window_, end_ - start)},
                                    delimiter_, line_ends_.data(), field_ends_.data());
  return lines_ > 0;
}

}  // namespace sprat::table
