// Asking Python's objects questions at the least cost. A small step asks some fifty.
#pragma once

#include "bindings.h"

namespace sprat::python {

/// Takes over the result of a call to Python. Null if that raised.
inline nb::object attempt(PyObject* result) {
  if (result == nullptr) PyErr_Clear();
  return nb::steal(result);
}

/// Numbers and shapes are made anew each time they are asked for. All else must be the same object.
inline bool same(PyObject* now, PyObject* then) {
  if (now == then) return true;
  if (now == nullptr || then == nullptr || Py_TYPE(now) != Py_TYPE(then)) return false;
  if (PyLong_CheckExact(now) || PyFloat_CheckExact(now))
    return attempt(Py_TYPE(now)->tp_richcompare(now, then, Py_EQ)).ptr() == Py_True;
  if (!PyTuple_Check(now) || PyTuple_GET_SIZE(now) != PyTuple_GET_SIZE(then)) return false;
  for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(now); ++i) {
    if (!same(PyTuple_GET_ITEM(now, i), PyTuple_GET_ITEM(then, i))) return false;
  }
  return true;
}

/// A property, or a method of no arguments, looked up once in its class.
class Accessor {
 public:
  Accessor(nb::handle type, const char* name)
      : member_(type.attr(name)), is_method_(PyCallable_Check(member_.ptr()) != 0) {}

  /// Null if that raised, as it does for an object of another class.
  nb::object of(nb::handle object) const {
    PyObject* member = member_.ptr();
    return attempt(is_method_ ? PyObject_CallOneArg(member, object.ptr())
                              : Py_TYPE(member)->tp_descr_get(member, object.ptr(), nullptr));
  }

 private:
  nb::object member_;
  bool is_method_;
};

}  // namespace sprat::python
