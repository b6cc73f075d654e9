// _core.RowFile: rows of one size in a scratch file, for sprat.torch's DiskTensor.
#include <span>

#include "bindings.h"
#include "system/scratch_file.h"

namespace sprat::python {
namespace {

using ByteRows = nb::ndarray<std::uint8_t, nb::ndim<2>, nb::c_contig, nb::device::cpu>;
using Indices = nb::ndarray<const std::int64_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

/// Rows that follow one another in the file are read at once.
void gather(const system::ScratchFile& file, const Indices& rows, const ByteRows& out) {
  if (rows.size() != out.shape(0)) throw nb::value_error("there must be a row for each index");
  const std::size_t size = out.shape(1);
  const std::int64_t* indices = rows.data();
  for (std::size_t first = 0, end = 1; first < rows.size(); first = end++) {
    while (end < rows.size() && indices[end] == indices[end - 1] + 1) ++end;
    file.read(static_cast<std::uint64_t>(indices[first]) * size,
              std::span(out.data() + first * size, (end - first) * size));
  }
}

}  // namespace

void bind_row_file(nb::module_& module) {
  nb::class_<system::ScratchFile>(module, "RowFile")
      .def(nb::init<std::uint64_t>())
      .def("write",
           [](system::ScratchFile& file, std::uint64_t first, const ByteRows& rows) {
             file.write(first * rows.shape(1), std::span(rows.data(), rows.size()));
           })
      .def("gather", gather);
}

}  // namespace sprat::python
