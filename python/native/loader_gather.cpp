// sprat._gather: copies chosen rows of strided arrays into contiguous ones.
// It sees addresses and layouts only, so it works with any version of torch and links to none.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <stdexcept>
#include <type_traits>
#include <vector>

namespace nb = nanobind;
using namespace nb::literals;

namespace sprat::python {
namespace {

using Rows = nb::ndarray<const std::int64_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using WritableRows = nb::ndarray<std::int64_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

/// A smaller copy takes less time than winning the GIL back from another thread.
constexpr std::size_t bytes_worth_releasing_the_gil = std::size_t{1} << 18;
constexpr std::size_t rows_prefetched = 16;

void prefetch([[maybe_unused]] const std::byte* address) {
#ifdef __GNUC__
  __builtin_prefetch(address);
#endif
}

template <std::size_t N>
using Bytes = std::integral_constant<std::size_t, N>;

/// The layout of one array. A row is a run of adjacent bytes at each point of some outer axes.
class Layout {
 public:
  Layout(const std::vector<std::size_t>& shape, const std::vector<std::ptrdiff_t>& strides,
         std::size_t item_size)
      : run_(item_size), row_bytes_(item_size) {
    if (shape.empty() || shape.size() != strides.size()) {
      throw std::invalid_argument("an array needs one axis or more, and a stride for each");
    }
    const auto item = static_cast<std::ptrdiff_t>(item_size);
    rows_ = static_cast<std::int64_t>(shape[0]);
    row_stride_ = strides[0] * item;
    for (std::size_t axis = shape.size() - 1; axis > 0; --axis) {
      row_bytes_ *= shape[axis];
      if (shape[axis] == 1) continue;
      if (axes_.empty() && strides[axis] * item == static_cast<std::ptrdiff_t>(run_)) {
        run_ *= shape[axis];
      } else {
        axes_.insert(axes_.begin(), {shape[axis], strides[axis] * item});
      }
    }
  }

  /// Writes the given rows of the array at `source` to `target`. Negative rows count from the end.
  void gather(std::uintptr_t source, const Rows& chosen, std::uintptr_t target) const {
    const std::span rows(chosen.data(), chosen.size());
    if (std::any_of(rows.begin(), rows.end(),
                    [&](std::int64_t row) { return row < -rows_ || row >= rows_; })) {
      throw std::out_of_range("a row is outside the array");
    }
    const std::size_t bytes = row_bytes_ * rows.size();
    if (bytes == 0) return;
    if (source == 0 || target == 0) throw std::invalid_argument("the array has no storage");

    std::optional<nb::gil_scoped_release> release;
    if (bytes >= bytes_worth_releasing_the_gil) release.emplace();
    // torch gives addresses as integers.
    const auto* from = reinterpret_cast<const std::byte*>(source);  // NOLINT(*-int-to-ptr)
    auto* to = reinterpret_cast<std::byte*>(target);                // NOLINT(*-int-to-ptr)
    switch (run_) {  // A run of one item becomes a load and a store.
      case 1: return copy_rows(from, rows, to, Bytes<1>{});
      case 2: return copy_rows(from, rows, to, Bytes<2>{});
      case 4: return copy_rows(from, rows, to, Bytes<4>{});
      case 8: return copy_rows(from, rows, to, Bytes<8>{});
      default: return copy_rows(from, rows, to, run_);
    }
  }

 private:
  struct Axis {
    std::size_t size;
    std::ptrdiff_t stride;  ///< In bytes.
  };

  template <class Size>
  void copy_rows(const std::byte* from, std::span<const std::int64_t> rows, std::byte* to,
                 Size run) const {
    const auto start = [&](std::int64_t row) {
      return from + (row < 0 ? row + rows_ : row) * row_stride_;
    };
    for (std::size_t i = 0; i < rows.size(); ++i, to += row_bytes_) {
      // Shuffled rows miss the cache, so several are kept on their way from memory.
      if (i + rows_prefetched < rows.size()) {
        const std::byte* later = start(rows[i + rows_prefetched]);
        prefetch(later);
        prefetch(later + run / 2);
        prefetch(later + run - 1);
      }
      if (axes_.empty()) {
        std::memcpy(to, start(rows[i]), run);
      } else {
        copy_runs(start(rows[i]), axes_, to, run);
      }
    }
  }

  /// Returns the end of what it wrote.
  template <class Size>
  static std::byte* copy_runs(const std::byte* from, std::span<const Axis> axes, std::byte* to,
                              Size run) {
    const Axis axis = axes.front();
    for (std::size_t i = 0; i < axis.size; ++i) {
      const std::byte* part = from + static_cast<std::ptrdiff_t>(i) * axis.stride;
      if (axes.size() > 1) {
        to = copy_runs(part, axes.subspan(1), to, run);
      } else {
        std::memcpy(to, part, run);
        to += run;
      }
    }
    return to;
  }

  std::int64_t rows_ = 0;
  std::ptrdiff_t row_stride_ = 0;
  std::vector<Axis> axes_;  ///< Outermost first.
  std::size_t run_;
  std::size_t row_bytes_;
};

/// Copies a list of integers into `rows`. False if an item is neither exactly an int nor exactly
/// an `other_type`, or is too large: True, for one, selects something else than row 1.
bool read_rows(const nb::list& indices, const WritableRows& rows, nb::handle other_type) {
  if (indices.size() != rows.size()) throw std::invalid_argument("the lengths differ");
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const nb::object index = indices[i];
    if (!PyLong_CheckExact(index.ptr()) && !index.type().is(other_type)) return false;
    int overflow = 0;
    rows(i) = PyLong_AsLongLongAndOverflow(index.ptr(), &overflow);
    if (PyErr_Occurred() != nullptr) throw nb::python_error();
    if (overflow != 0) return false;
  }
  return true;
}

}  // namespace
}  // namespace sprat::python

NB_MODULE(_gather, module) {  // NOLINT
  using sprat::python::Layout;
  nb::class_<Layout>(module, "Layout")
      .def(nb::init<const std::vector<std::size_t>&, const std::vector<std::ptrdiff_t>&,
                    std::size_t>(),
           "shape"_a, "strides"_a, "item_size"_a)
      .def("gather", &Layout::gather, "source"_a, "rows"_a.noconvert(), "target"_a);
  module.def("read_rows", &sprat::python::read_rows, "indices"_a, "rows"_a.noconvert(),
             "other_type"_a);
}
