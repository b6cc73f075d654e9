// _core.Guard: what a compiled step assumes of Python's objects. It is checked before every step,
// and in Python that would take longer than the step.
#pragma once

#include <vector>

#include "accessor.h"

namespace sprat::python {

class Guard {
 public:
  enum class Way : std::uint8_t {
    item,
    attribute,
    call,
    getter,    ///< An attribute whose `name` is the descriptor of an extension type.
    built_in,  ///< A call of a C function that takes no arguments.
  };

  void add(Way way, nb::object owner, nb::object name);
  void add_contents(nb::object container);
  void add_bytes(std::uintptr_t address, std::size_t size);
  void include(const Guard& other);

  bool holds() const;

  /// A model that holds its own compiled step makes a cycle, which the collector must see.
  static int traverse(PyObject* self, visitproc visit, void* arg);
  static int clear(PyObject* self);

 private:
  /// One way to get at an object, and what it gave.
  struct Reading {
    Way way;
    nb::object owner;
    nb::object name;
    nb::object expected;

    nb::object read() const;
  };

  /// A dict's keys and values, or a list's items.
  struct Contents {
    nb::object container;
    std::vector<nb::object> expected;

    bool hold() const;
  };

  struct Bytes {
    const std::byte* address;
    std::vector<std::byte> expected;
  };

  std::vector<Reading> readings_;
  std::vector<Contents> contents_;
  std::vector<Bytes> bytes_;
};

}  // namespace sprat::python
