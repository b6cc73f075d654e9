// _core.Guard: what a compiled step assumes of Python's objects. It is checked before every step,
// and in Python that would take longer than the step.
#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "bindings.h"

namespace sprat::python {
namespace {

/// Numbers and shapes are made anew each time they are asked for. All else must be the same object.
bool same(nb::handle now, nb::handle then) {
  if (now.is(then)) return true;
  if (!now.is_valid() || !then.is_valid() || !now.type().is(then.type())) return false;
  if (PyLong_CheckExact(now.ptr()) || PyFloat_CheckExact(now.ptr())) return now.equal(then);
  if (!PyTuple_Check(now.ptr())) return false;
  const auto left = nb::borrow<nb::tuple>(now);
  const auto right = nb::borrow<nb::tuple>(then);
  if (left.size() != right.size()) return false;
  for (std::size_t i = 0; i < left.size(); ++i) {
    if (!same(left[i], right[i])) return false;
  }
  return true;
}

/// Null if that raised.
nb::object attempt(PyObject* result) {
  if (result == nullptr) PyErr_Clear();
  return nb::steal(result);
}

/// Calls `visit` on a dict's keys and values, or on a list's items, until it returns false.
bool all_contents(nb::handle container, const auto& visit) {
  if (PyList_Check(container.ptr())) {
    for (Py_ssize_t i = 0; i < PyList_Size(container.ptr()); ++i) {
      if (!visit(PyList_GetItem(container.ptr(), i))) return false;
    }
    return true;
  }
  PyObject* key = nullptr;
  PyObject* value = nullptr;
  for (Py_ssize_t at = 0; PyDict_Next(container.ptr(), &at, &key, &value) != 0;) {
    if (!visit(key) || !visit(value)) return false;
  }
  return true;
}

/// One way to get at an object, and what it gave.
struct Reading {
  enum class Kind : std::uint8_t { item, attribute, call };

  Kind kind;
  nb::object owner;
  nb::object name;
  nb::object expected;

  nb::object read() const {
    if (kind == Kind::item) return nb::borrow(PyDict_GetItem(owner.ptr(), name.ptr()));
    return attempt(kind == Kind::call ? PyObject_CallNoArgs(owner.ptr())
                                      : PyObject_GetAttr(owner.ptr(), name.ptr()));
  }
};

struct Contents {
  nb::object container;
  std::vector<nb::object> expected;

  bool hold() const {
    auto next = expected.begin();
    const auto matches = [&](nb::handle item) {
      return next != expected.end() && same(item, *next++);
    };
    return all_contents(container, matches) && next == expected.end();
  }
};

struct Bytes {
  const std::byte* address;
  std::vector<std::byte> expected;

  bool hold() const { return std::memcmp(address, expected.data(), expected.size()) == 0; }
};

class Guard {
 public:
  void add(Reading::Kind kind, nb::object owner, nb::object name) {
    Reading reading = {kind, std::move(owner), std::move(name), {}};
    reading.expected = reading.read();
    readings_.push_back(std::move(reading));
  }

  void add_contents(nb::object container) {
    if (!PyList_Check(container.ptr()) && !PyDict_Check(container.ptr()))
      throw nb::type_error("only a list or a dict has contents");
    Contents contents = {std::move(container), {}};
    all_contents(contents.container, [&](nb::handle item) {
      contents.expected.push_back(nb::borrow(item));
      return true;
    });
    contents_.push_back(std::move(contents));
  }

  void add_bytes(std::uintptr_t address, std::size_t size) {
    const auto* first = at_address<const std::byte>(address);
    if (size > 0) bytes_.push_back({first, {first, first + size}});
  }

  /// Memory is read last, once the readings have shown that it is still there.
  bool holds() const {
    const auto is_unchanged = [](const Reading& one) { return same(one.read(), one.expected); };
    return std::ranges::all_of(contents_, &Contents::hold) &&
           std::ranges::all_of(readings_, is_unchanged) &&
           std::ranges::all_of(bytes_, &Bytes::hold);
  }

  /// A model that holds its own compiled step makes a cycle, which the collector must see.
  static int traverse(PyObject* self, visitproc visit, void* arg) {
    Py_VISIT(Py_TYPE(self));
    if (!nb::inst_ready(self)) return 0;
    const Guard& guard = *nb::inst_ptr<Guard>(self);
    for (const Reading& reading : guard.readings_) {
      Py_VISIT(reading.owner.ptr());
      Py_VISIT(reading.expected.ptr());
    }
    for (const Contents& contents : guard.contents_) {
      Py_VISIT(contents.container.ptr());
      for (const nb::object& item : contents.expected) Py_VISIT(item.ptr());
    }
    return 0;
  }

  static int clear(PyObject* self) {
    if (nb::inst_ready(self)) std::exchange(*nb::inst_ptr<Guard>(self), {});
    return 0;
  }

 private:
  std::vector<Reading> readings_;
  std::vector<Contents> contents_;
  std::vector<Bytes> bytes_;
};

}  // namespace

void bind_guard(nb::module_& module) {
  using Kind = Reading::Kind;
  static std::array slots = {PyType_Slot{Py_tp_traverse, reinterpret_cast<void*>(Guard::traverse)},
                             PyType_Slot{Py_tp_clear, reinterpret_cast<void*>(Guard::clear)},
                             PyType_Slot{}};
  nb::class_<Guard>(module, "Guard", nb::type_slots(slots.data()))
      .def(nb::init())
      .def("item", [](Guard& guard, const nb::dict& owner,
                      const nb::object& key) { guard.add(Kind::item, owner, key); })
      .def("attribute", [](Guard& guard, const nb::object& owner,
                           const nb::str& name) { guard.add(Kind::attribute, owner, name); })
      .def("call",
           [](Guard& guard, const nb::callable& function) { guard.add(Kind::call, function, {}); })
      .def("contents", &Guard::add_contents)
      .def("memory", &Guard::add_bytes)
      .def("holds", &Guard::holds);
}

}  // namespace sprat::python
