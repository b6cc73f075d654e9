#include "guard.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace sprat::python {
namespace {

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

}  // namespace

nb::object Guard::Reading::read() const {
  switch (way) {
    case Way::item: return nb::borrow(PyDict_GetItemWithError(owner.ptr(), name.ptr()));
    case Way::attribute: return attempt(PyObject_GetAttr(owner.ptr(), name.ptr()));
    case Way::getter:
      return attempt(PyGetSetDescr_Type.tp_descr_get(name.ptr(), owner.ptr(), nullptr));
    case Way::built_in:
      return attempt(
          PyCFunction_GET_FUNCTION(owner.ptr())(PyCFunction_GET_SELF(owner.ptr()), nullptr));
    case Way::call: break;
  }
  return attempt(PyObject_CallNoArgs(owner.ptr()));
}

bool Guard::Contents::hold() const {
  // Most are a module's dicts of hooks.
  if (expected.empty() && PyDict_Check(container.ptr()))
    return PyDict_GET_SIZE(container.ptr()) == 0;
  auto next = expected.begin();
  const auto matches = [&](nb::handle item) {
    return next != expected.end() && same(item.ptr(), (next++)->ptr());
  };
  return all_contents(container, matches) && next == expected.end();
}

void Guard::add(Way way, nb::object owner, nb::object name) {
  if (way == Way::attribute) {
    nb::object member = nb::getattr(owner.type(), name, nb::none());
    if (Py_IS_TYPE(member.ptr(), &PyGetSetDescr_Type)) {
      way = Way::getter;
      name = std::move(member);
    }
  } else if (way == Way::call && PyCFunction_Check(owner.ptr()) &&
             PyCFunction_GET_FLAGS(owner.ptr()) == METH_NOARGS) {
    way = Way::built_in;
  }
  Reading reading = {way, std::move(owner), std::move(name), {}};
  reading.expected = reading.read();
  readings_.push_back(std::move(reading));
}

void Guard::add_contents(nb::object container) {
  if (!PyList_Check(container.ptr()) && !PyDict_Check(container.ptr()))
    throw nb::type_error("only a list or a dict has contents");
  Contents contents = {std::move(container), {}};
  all_contents(contents.container, [&](nb::handle item) {
    contents.expected.push_back(nb::borrow(item));
    return true;
  });
  contents_.push_back(std::move(contents));
}

void Guard::add_bytes(std::uintptr_t address, std::size_t size) {
  const auto* first = at_address<const std::byte>(address);
  if (size > 0) bytes_.push_back({first, {first, first + size}});
}

void Guard::include(const Guard& other) {
  readings_.insert(readings_.end(), other.readings_.begin(), other.readings_.end());
  contents_.insert(contents_.end(), other.contents_.begin(), other.contents_.end());
  bytes_.insert(bytes_.end(), other.bytes_.begin(), other.bytes_.end());
}

bool Guard::holds() const {
  const auto reads_the_same = [](const Reading& one) {
    return same(one.read().ptr(), one.expected.ptr());
  };
  const auto is_unchanged = [](const Bytes& bytes) {
    return std::memcmp(bytes.address, bytes.expected.data(), bytes.expected.size()) == 0;
  };
  // Memory is read last, once the readings have shown that it is still there.
  return std::ranges::all_of(contents_, &Contents::hold) &&
         std::ranges::all_of(readings_, reads_the_same) &&
         std::ranges::all_of(bytes_, is_unchanged);
}

int Guard::traverse(PyObject* self, visitproc visit, void* arg) {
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

int Guard::clear(PyObject* self) {
  if (nb::inst_ready(self)) std::exchange(*nb::inst_ptr<Guard>(self), {});
  return 0;
}

void bind_guard(nb::module_& module) {
  using Way = Guard::Way;
  static std::array slots = {PyType_Slot{Py_tp_traverse, reinterpret_cast<void*>(Guard::traverse)},
                             PyType_Slot{Py_tp_clear, reinterpret_cast<void*>(Guard::clear)},
                             PyType_Slot{}};
  nb::class_<Guard>(module, "Guard", nb::type_slots(slots.data()))
      .def(nb::init())
      .def("item", [](Guard& guard, const nb::dict& owner,
                      const nb::object& key) { guard.add(Way::item, owner, key); })
      .def("attribute", [](Guard& guard, const nb::object& owner,
                           const nb::str& name) { guard.add(Way::attribute, owner, name); })
      .def("call",
           [](Guard& guard, const nb::callable& function) { guard.add(Way::call, function, {}); })
      .def("contents", &Guard::add_contents)
      .def("memory", &Guard::add_bytes)
      .def("include", &Guard::include)
      .def("holds", &Guard::holds);
}

}  // namespace sprat::python
