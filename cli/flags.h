// How a command declares its flags: each once, with its help. Ranges are the library's to check.
#pragma once

#include <fmt/format.h>

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "outline.h"
#include "sprat/names.h"
#include "values.h"

// CLI11 is slow to compile, so only flags.cpp includes it.
namespace CLI {
class App;
}

namespace sprat::cli {

/// Declares flags under one heading of a command's help.
class Flags {
 public:
  Flags(CLI::App& command, std::vector<std::string>*& rest, std::string heading)
      : command_(command), rest_(rest), heading_(std::move(heading)) {}

  Flags under(std::string heading) const { return {command_, rest_, std::move(heading)}; }

  /// For flags that are accepted, but are neither in the help nor completed.
  Flags hidden() const { return under(""); }

  /// A required argument without a flag.
  void argument(const std::string& name, const std::string& help, std::string& field);
  /// Everything after `--`, untouched.
  void rest(const std::string& name, const std::string& help, std::vector<std::string>& field);

  void flag(const std::string& names, const std::string& help, const std::function<void()>& set);
  void option(const std::string& names, const std::string& type, const std::string& help,
              const std::function<void(const Value&)>& set);

  /// Sets `field` to what `parse` makes of the value.
  template <typename Field, typename Parse>
  void value(const std::string& names, const std::string& type, const std::string& help,
             Field& field, Parse parse) {
    option(names, type, help,
           [&field, parse](const Value& given) { field = std::invoke(parse, given); });
  }

  template <typename Enum>
  void choice(const std::string& names, const std::string& help, std::optional<Enum>& field) {
    option(
        names, "NAME", fmt::format("{}{}", fmt::join(names_of<Enum>, ", "), help),
        [&field](const Value& given) { field = static_cast<Enum>(given.choice(names_of<Enum>)); });
  }

  /// May be given several times.
  void columns(const std::string& name, const std::string& help, std::vector<std::string>& field);

  /// Of two flags already declared, at most one may be given.
  void exclusive(const std::string& first, const std::string& second);

 private:
  CLI::App& command_;
  std::vector<std::string>*& rest_;
  std::string heading_;
};

class CommandLine {
 public:
  explicit CommandLine(const std::string& description);
  ~CommandLine();

  Flags add_command(const std::string& name, const std::string& help);

  /// The index of the command that was given. Nothing if the arguments only asked for help or the
  /// version, which is then printed. Bad usage is an Error.
  std::optional<std::size_t> parse(int argc, const char* const* argv);

  /// Without the flags that the help hides.
  std::vector<Outline> outline() const;

 private:
  std::unique_ptr<CLI::App> app_;
  std::vector<std::string> names_;
  std::map<std::string, std::vector<std::string>*> rests_;
};

}  // namespace sprat::cli
