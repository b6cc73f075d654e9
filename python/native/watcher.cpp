#include "watcher.h"

#include "report/text.h"

namespace sprat::python {

nb::str as_text(std::string_view text) {
  PyObject* decoded =
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "backslashreplace");
  if (decoded == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(decoded);
}

Watcher::Watcher(nb::handle watch, OnInterrupt on_interrupt)
    : watch_(watch),
      on_interrupt_(on_interrupt),
      width_(nb::cast<std::size_t>(watch.attr("width"))) {}

bool Watcher::is_due(Clock::time_point& last) {
  const Clock::time_point now = Clock::now();
  if (now - last < std::chrono::milliseconds(90)) return false;
  last = now;
  return true;
}

void Watcher::in_python(FunctionRef<void()> work) {
  with_gil(thread_, [&] {
    try {
      work();
    } catch (const nb::python_error& error) {
      if (on_interrupt_ == OnInterrupt::raise || interrupted_ ||
          !error.matches(PyExc_KeyboardInterrupt))
        throw;
      interrupted_ = true;
      watch_.attr("interrupt") = error.value();
    }
  });
}

void Watcher::on_note(const std::string& topic, const std::string& text) {
  in_python([&] { watch_.attr("note")(as_text(topic), as_text(text)); });
}

void Watcher::on_warning(const Warning& warning) {
  in_python([&] { watch_.attr("warning")(as_text(warning.code), as_text(warning.message)); });
}

template <typename Kind>
void Watcher::draw(const Kind& progress) {
  if (width_ == 0 || interrupted_ || !is_due(last_drawn_)) return;
  const std::string line = report::progress_line(progress, width_);
  in_python([&] { watch_.attr("progress")(as_text(line)); });
}

void Watcher::on_progress(const Progress& progress, std::span<const double> /*losses*/) {
  draw(progress);
}

void Watcher::on_search(const SearchProgress& progress) { draw(progress); }

bool Watcher::should_stop() {
  if (interrupted_ || !is_due(last_polled_)) return interrupted_;
  in_python([&] {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  });
  return interrupted_;
}

}  // namespace sprat::python
