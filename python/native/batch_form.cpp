// _core.BatchForm: knows a batch like one that has been seen, and finds its memory. In Python that
// would take as long as a small network's step.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "guard.h"
#include "step_runner.h"

namespace sprat::python {
namespace {

/// A tensor of float32 or int64, whose rows are each in one piece.
class TensorForm {
 public:
  explicit TensorForm(nb::handle tensor)
      : type_(nb::borrow(tensor.type())),
        data_ptr_(type_, "data_ptr"),
        stride_in_items_(nb::cast<std::size_t>(tensor.attr("stride")(0))),
        whole_(!nb::cast<bool>(tensor.attr("is_floating_point")())),
        width_(nb::cast<std::size_t>(tensor.attr("numel")()) / nb::len(tensor)) {
    // The first is the likeliest to differ. The last two say the same, and one is quicker.
    const bool is_contiguous = nb::cast<bool>(tensor.attr("is_contiguous")());
    if (is_contiguous) stride_in_items_ = width_;
    for (const char* name : {"shape", "dtype", "is_cpu", "requires_grad",
                             is_contiguous ? "is_contiguous" : "stride"}) {
      const Accessor accessor(type_, name);
      answers_.emplace_back(accessor, accessor.of(tensor));
    }
  }

  /// Nothing if `tensor` has another form.
  std::optional<BatchSource> read(nb::handle tensor, std::size_t rows,
                                  std::vector<float>& converted) const {
    const auto agrees = [&](const auto& pair) {
      return same(pair.first.of(tensor).ptr(), pair.second.ptr());
    };
    if (!tensor.type().is(type_) || !std::ranges::all_of(answers_, agrees)) return std::nullopt;
    const nb::object first_item = data_ptr_.of(tensor);
    if (!first_item.is_valid()) return std::nullopt;
    const auto address = nb::cast<Address>(first_item);
    if (!whole_) return BatchSource{at_address<const float>(address), stride_in_items_};
    converted.resize(rows * width_);
    for (std::size_t row = 0; row < rows; ++row) {
      const std::int64_t* first = at_address<const std::int64_t>(address) + row * stride_in_items_;
      std::transform(first, first + width_, &converted[row * width_],
                     [](std::int64_t item) { return static_cast<float>(item); });
    }
    return BatchSource{converted.data(), width_};
  }

 private:
  nb::object type_;
  Accessor data_ptr_;
  std::size_t stride_in_items_;
  bool whole_;
  std::size_t width_;
  std::vector<std::pair<Accessor, nb::object>> answers_;
};

/// What has been read of a batch. Each thread has its own, since the engine gives up the GIL.
struct BatchReading {
  std::vector<BatchSource> sources;
  std::vector<std::vector<float>> converted;

  static BatchReading& start(std::size_t tensors) {
    thread_local BatchReading reading;
    reading.sources.clear();
    reading.converted.resize(std::max(tensors, reading.converted.size()));
    return reading;
  }
};

/// It keeps only the forms. Its caller holds the rest, so that it is in no cycle of references.
class BatchForm {
 public:
  explicit BatchForm(const nb::list& tensors) : rows_(nb::len(nb::object(tensors[0]))) {
    for (const nb::handle tensor : tensors) forms_.emplace_back(tensor);
  }

  /// Nothing, unless the batch has this form and the guard holds. Copies of whole numbers last
  /// until the same thread's next call.
  std::optional<Places> places(const nb::tuple& inputs, const Guard& guard) const {
    BatchReading& reading = BatchReading::start(forms_.size());
    if (!take_all(inputs, reading) || !is_whole(reading) || !guard.holds()) return std::nullopt;
    Places places;
    for (const BatchSource& source : reading.sources)
      places.emplace_back(reinterpret_cast<Address>(source.data), source.stride);
    return places;
  }

  /// The same, and then a step.
  std::optional<float> step(nb::handle inputs, nb::handle targets, const Guard& guard,
                            StepRunner& runner, const Rules& rules, nb::handle draw_seed) const {
    BatchReading& reading = BatchReading::start(forms_.size());
    if (!take_all(inputs, reading) || !take(targets, reading) || !is_whole(reading) ||
        !guard.holds())
      return std::nullopt;
    const std::uint64_t seed = draw_seed.is_none() ? 0 : nb::cast<std::uint64_t>(draw_seed());
    return runner.step(reading.sources, rows_, rules, seed);
  }

 private:
  /// One tensor, or a sequence of them.
  bool take_all(nb::handle inputs, BatchReading& reading) const {
    if (!PyTuple_Check(inputs.ptr()) && !PyList_Check(inputs.ptr())) return take(inputs, reading);
    for (Py_ssize_t at = 0; at < PySequence_Fast_GET_SIZE(inputs.ptr()); ++at) {
      if (!take(PySequence_Fast_GET_ITEM(inputs.ptr(), at), reading)) return false;
    }
    return true;
  }

  bool take(nb::handle tensor, BatchReading& reading) const {
    if (is_whole(reading)) return false;
    const std::size_t at = reading.sources.size();
    const std::optional<BatchSource> source = forms_[at].read(tensor, rows_, reading.converted[at]);
    if (source) reading.sources.push_back(*source);
    return source.has_value();
  }

  bool is_whole(const BatchReading& reading) const {
    return reading.sources.size() == forms_.size();
  }

  std::size_t rows_;
  std::vector<TensorForm> forms_;
};

}  // namespace

void bind_batch_form(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<BatchForm>(module, "BatchForm")
      .def(nb::init<const nb::list&>())
      .def("places", &BatchForm::places)
      .def("step", &BatchForm::step, "inputs"_a.none(), "targets"_a.none(), "guard"_a, "trainer"_a,
           "rules"_a, "draw_seed"_a.none());
}

}  // namespace sprat::python
