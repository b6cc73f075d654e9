// The Python that runs converter.py, in which libraries read and write the binary formats.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "base/function_ref.h"
#include "system/messages.h"
#include "table/source/bytes.h"

namespace sprat::table {

/// A library that converter.py uses.
struct PythonLibrary {
  std::string_view module;
  std::string_view package;  ///< As pip knows it.
};

inline constexpr PythonLibrary pyarrow = {"pyarrow", "pyarrow"};
inline constexpr PythonLibrary calamine = {"python_calamine", "python-calamine"};
inline constexpr PythonLibrary xlsxwriter = {"xlsxwriter", "XlsxWriter"};

class Converter {
 public:
  using Message = system::Message;

  /// Starts the first Python that has the library. If none has, the error is about the file `name`
  /// in that `format`, and says how to get it. `poll` throws to stop any wait.
  Converter(const PythonLibrary& library, const std::string& name, std::string_view format,
            std::function<void()> poll);

  /// Sends a request, and returns the answer: "done", or else what went wrong. Meanwhile the script
  /// may read `input`, and what it produces goes to `take`.
  Message ask(std::string_view verb, std::string_view body, const Bytes& input,
              FunctionRef<void(std::string_view)> take);

 private:
  void send(std::string_view verb, std::size_t size);
  Message receive();

  std::function<void()> poll_;
  std::unique_ptr<system::Coprocess> process_;
  std::string received_;
};

/// By module. Starting one takes far longer than reading a small part.
using Converters = std::map<std::string_view, Converter>;

}  // namespace sprat::table
