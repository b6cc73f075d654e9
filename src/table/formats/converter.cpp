#include "table/formats/converter.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "base/error.h"
#include "base/text.h"
#include "system/python.h"

namespace sprat::table {

extern const std::string_view converter_py;

namespace {

// Not translated: a program. No file in the working folder may stand in for a module.
constexpr const char* converter_bootstrap =
    "import os, sys; sys.path[:] = [p for p in sys.path if os.path.abspath(p) != os.getcwd()]; "
    "exec(sys.stdin.buffer.read(int(sys.argv[1])))";

}  // namespace

Converter::Converter(const PythonLibrary& library, const std::string& name, std::string_view format,
                     std::function<void()> poll)
    : poll_(std::move(poll)) {
  std::string faults;
  for (const std::string& python : system::installed_pythons()) {
    received_.clear();
    try {
      process_ = std::make_unique<system::Coprocess>(std::vector<std::string>{
          python, "-c", converter_bootstrap, std::to_string(converter_py.size())});
    } catch (const Error& error) {
      faults += fmt::format("\n    {}", error.what());
      continue;
    }
    process_->write(converter_py);
    const Message answer = ask("import", library.module, {}, [](std::string_view) {});
    if (answer.verb == "done") return;
    faults += fmt::format("\n    {}: {}", printable(python), printable(answer.body));
  }
  fail(faults.empty() ? tr("{}: {} needs a Python that has {}, and there is no Python in PATH.",
                           name, format, library.package)
                      : tr("{}: {} needs a Python that has {}. These will not do:{}", name, format,
                           library.package, faults),
       tr("Run `pip install \"sprat[formats]\"` or `pip install {}`, or set SPRAT_PYTHON to a "
          "Python "
          "that has it. CSV and JSON Lines need none.",
          library.package),
       "library_absent");
}

Converter::Message Converter::ask(std::string_view verb, std::string_view body, const Bytes& input,
                                  FunctionRef<void(std::string_view)> take) {
  send(verb, body.size());
  process_->write(body);
  while (true) {
    Message message = receive();
    if (message.verb == "output") {
      take(message.body);
    } else if (message.verb == "fetch") {
      std::size_t offset = 0;
      std::size_t size = 0;
      std::istringstream(message.body) >> offset >> size;
      std::string_view wanted = input.view().substr(std::min(offset, input.view().size()), size);
      send("input", wanted.size());
      while (!wanted.empty()) {
        const std::string_view piece = wanted.substr(0, piece_size);
        process_->write(piece);
        input.passed(piece);
        wanted.remove_prefix(piece.size());
      }
    } else {
      return message;
    }
  }
}

void Converter::send(std::string_view verb, std::size_t size) {
  process_->write(fmt::format("{} {}\n", verb, size));
}

Converter::Message Converter::receive() {
  while (true) {
    if (poll_) poll_();
    if (auto message = system::receive_message(*process_, received_, 0.05))
      return std::move(*message);
  }
}

}  // namespace sprat::table
