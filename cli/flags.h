// How a command declares its flags: each once, with its help. Ranges are the library's to check.
#pragma once

#include <fmt/format.h>

#include <memory>
#include <set>

#include "options/option.h"
#include "outline.h"

// CLI11 is slow to compile, so only flags.cpp includes it.
namespace CLI {
class App;
}

namespace sprat::cli {

using options::Value;

/// What the flags that commands share have set.
struct Given : options::Arguments {
  bool json = false;
  bool quiet = false;
  std::set<std::string_view> names;  ///< Of the table's options that were on the command line.
};

/// Declares flags under one heading of a command's help.
class Flags {
 public:
  Flags(CLI::App& command, Outline& outline, std::string heading)
      : command_(command), outline_(outline), heading_(std::move(heading)) {}

  /// Flags under no heading are accepted, but are neither in the help nor completed.
  Flags under(std::string_view heading) const { return {command_, outline_, std::string(heading)}; }

  /// A required argument without a flag.
  void argument(const std::string& name, const std::string& help, std::string& field,
                std::span<const std::string_view> choices = {});
  /// Everything after `--`, untouched.
  void rest(const std::string& name, const std::string& help, std::vector<std::string>& field);

  void flag(const std::string& names, const std::string& help, const std::function<void()>& set);
  /// A `type` such as "en|zh" lists the choices, if they are not given.
  void option(const std::string& names, const std::string& type, const std::string& help,
              const std::function<void(const Value&)>& set, Words choices = {});

  /// Sets `field` to what `parse` makes of the value.
  template <typename Field, typename Parse>
  void value(const std::string& names, const std::string& type, const std::string& help,
             Field& field, Parse parse) {
    option(names, type, help,
           [&field, parse](const Value& given) { field = std::invoke(parse, given); });
  }

  /// Of two flags already declared, at most one may be given.
  void exclusive(const std::string& first, const std::string& second);

  /// The table's options for `command`, and those that every command accepts, unless it has
  /// declared its own flag of that name.
  void shared(options::Commands command, Given& given);

 private:
  void from_table(const options::Option& row, const std::string& help, Given& given);

  CLI::App& command_;
  Outline& outline_;
  std::string heading_;
};

class CommandLine {
 public:
  explicit CommandLine(const std::string& description);
  ~CommandLine();

  Flags add_command(const std::string& name, const std::string& help);

  /// The index of the command that was given. Nothing if the arguments only asked for help or the
  /// version, which is then printed. Bad usage is an Error.
  std::optional<std::size_t> parse(Words words);

  const Outlines& outlines() const { return outlines_; }

 private:
  std::unique_ptr<CLI::App> app_;
  Outlines outlines_;
};

}  // namespace sprat::cli
