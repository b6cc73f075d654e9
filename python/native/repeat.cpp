// _core.Repeat: a step that has been taken, ready to be taken again on a batch of the same form.
// Python's own bookkeeping for a step would take as long as a small network's arithmetic.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <array>

#include "guard.h"
#include "step_runner.h"

namespace sprat::python {
namespace {

nb::object interned(const char* name) { return nb::steal(PyUnicode_InternFromString(name)); }

nb::object call_method(nb::handle object, nb::handle name) {
  return attempt(PyObject_CallMethodNoArgs(object.ptr(), name.ptr()));
}

/// A tensor of float32 or int64, whose rows are each in one piece.
class Form {
 public:
  explicit Form(nb::handle tensor)
      : type_(nb::borrow(tensor.type())),
        strides_(tensor.attr(stride_)()),
        stride_in_items_(nb::cast<std::size_t>(strides_[0])),
        whole_(!nb::cast<bool>(tensor.attr("is_floating_point")())),
        width_(nb::cast<std::size_t>(tensor.attr("numel")()) / nb::len(tensor)) {
    for (const char* name : {"shape", "dtype", "is_cpu", "requires_grad"})
      attributes_.emplace_back(interned(name), tensor.attr(name));
  }

  /// Nothing if `tensor` has another form.
  std::optional<BatchSource> read(nb::handle tensor, std::size_t rows) {
    const auto agrees = [&](const auto& pair) {
      return same(attempt(PyObject_GetAttr(tensor.ptr(), pair.first.ptr())), pair.second);
    };
    if (!tensor.type().is(type_) || !std::ranges::all_of(attributes_, agrees) ||
        !same(call_method(tensor, stride_), strides_)) {
      return std::nullopt;
    }
    const auto address = nb::cast<std::uintptr_t>(tensor.attr(data_ptr_)());
    if (!whole_) return BatchSource{at_address<const float>(address), stride_in_items_};
    converted_.resize(rows * width_);
    for (std::size_t row = 0; row < rows; ++row) {
      const std::int64_t* first = at_address<const std::int64_t>(address) + row * stride_in_items_;
      std::transform(first, first + width_, &converted_[row * width_],
                     [](std::int64_t item) { return static_cast<float>(item); });
    }
    return BatchSource{converted_.data(), width_};
  }

 private:
  nb::object stride_ = interned("stride");
  nb::object data_ptr_ = interned("data_ptr");
  nb::object type_;
  nb::object strides_;
  std::size_t stride_in_items_;
  bool whole_;
  std::size_t width_;
  std::vector<std::pair<nb::object, nb::object>> attributes_;
  std::vector<float> converted_;
};

/// It keeps only the forms. Its caller holds the rest, so that it is in no cycle of references.
class Repeat {
 public:
  explicit Repeat(const nb::list& tensors) : rows_(nb::len(nb::object(tensors[0]))) {
    for (const nb::handle tensor : tensors) forms_.emplace_back(tensor);
  }

  /// Nothing, with nothing done, unless the batch has the same form and the guard holds.
  std::optional<float> step(nb::handle inputs, nb::handle targets, const Guard& guard,
                            StepRunner& runner, const Rules& rules, nb::handle draw_seed) {
    sources_.clear();
    if (PyTuple_Check(inputs.ptr()) || PyList_Check(inputs.ptr())) {
      for (const nb::handle input : inputs) {
        if (!take(input)) return std::nullopt;
      }
    } else if (!take(inputs)) {
      return std::nullopt;
    }
    if (!take(targets) || sources_.size() < forms_.size() || !guard.holds()) return std::nullopt;
    const std::uint64_t seed = draw_seed.is_none() ? 0 : nb::cast<std::uint64_t>(draw_seed());
    return runner.step(sources_, rows_, rules, seed);
  }

 private:
  bool take(nb::handle tensor) {
    if (sources_.size() == forms_.size()) return false;
    const std::optional<BatchSource> source = forms_[sources_.size()].read(tensor, rows_);
    if (source) sources_.push_back(*source);
    return source.has_value();
  }

  std::size_t rows_;
  std::vector<Form> forms_;
  std::vector<BatchSource> sources_;
};

}  // namespace

void bind_repeat(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<Repeat>(module, "Repeat")
      .def(nb::init<const nb::list&>())
      .def("step", &Repeat::step, "inputs"_a.none(), "targets"_a.none(), "guard"_a, "trainer"_a,
           "rules"_a, "draw_seed"_a.none());
}

}  // namespace sprat::python
