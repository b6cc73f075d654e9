#include "flags.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <sstream>

#include "base/error.h"
#include "base/text.h"
#include "sprat/sprat.h"
#include "system/streams.h"

namespace sprat::cli {

void Flags::argument(const std::string& name, const std::string& help, std::string& field) {
  command_.add_option(name, field, help)->required()->type_name("");
}

void Flags::rest(const std::string& name, const std::string& help,
                 std::vector<std::string>& field) {
  command_.footer(fmt::format("  -- {:<22}{}", name, help));
  rest_ = &field;
}

void Flags::flag(const std::string& names, const std::string& help,
                 const std::function<void()>& set) {
  command_.add_flag_callback(names, set, help)->group(heading_)->disable_flag_override();
}

void Flags::option(const std::string& names, const std::string& type, const std::string& help,
                   const std::function<void(const Value&)>& set) {
  const std::string flag = names.substr(names.rfind(',') + 1);
  const auto take = [flag, set](const CLI::results_t& texts) {
    for (const std::string& text : texts) set({flag, text});
    return true;
  };
  command_.add_option(names, take, help)->type_name(type)->group(heading_);
}

void Flags::columns(const std::string& name, const std::string& help,
                    std::vector<std::string>& field) {
  option(name, "A,B", help, [&field](const Value& given) {
    for (const std::string& item : given.list()) field.push_back(item);
  });
  command_.get_option(name)->take_all();
}

void Flags::exclusive(const std::string& first, const std::string& second) {
  command_.get_option(first)->excludes(command_.get_option(second));
}

CommandLine::CommandLine(const std::string& description)
    : app_(std::make_unique<CLI::App>(description, "sprat")) {
  app_->set_version_flag("--version", std::string("sprat ") + version());
  app_->get_formatter()->column_width(27);
  app_->get_formatter()->label("SUBCOMMAND", "COMMAND");
  app_->require_subcommand(0, 1);
  app_->allow_windows_style_options(false);  // There too, /data/a.csv is a path.
}

CommandLine::~CommandLine() = default;

Flags CommandLine::add_command(const std::string& name, const std::string& help) {
  return {*app_->add_subcommand(name, help)->group("Commands"), rests_[names_.emplace_back(name)],
          "Options"};
}

std::optional<std::size_t> CommandLine::parse(int argc, const char* const* argv) {
  const auto help_hint = [&] {
    const auto chosen = app_->get_subcommands();
    if (!chosen.empty()) return fmt::format("See `sprat {} --help`.", chosen[0]->get_name());
    return fmt::format("The commands are {} and {}. See `sprat --help`.",
                       fmt::join(names_.begin(), names_.end() - 1, ", "), names_.back());
  };
  bool lacks_mark = false;
  // CLI11 would read meaning into what follows `--`, and split "[a,b]" into its items.
  if (const auto rest = argc > 1 ? rests_.find(argv[1]) : rests_.end();
      rest != rests_.end() && rest->second != nullptr) {
    const char* const* mark = std::find(argv, argv + argc, std::string_view("--"));
    lacks_mark = mark == argv + argc;
    if (!lacks_mark) rest->second->assign(mark + 1, argv + argc);
    argc = static_cast<int>(mark - argv);
  }
  try {
    app_->parse(argc, argv);
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app_->exit(request, text);
    write_text(stdout, text.str());
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    if (lacks_mark && dynamic_cast<const CLI::ExtrasError*>(&error) != nullptr) {
      fail_usage(
          printable(error.what()),
          fmt::format("Put -- before the command, as in `sprat {} -- python train.py`.", argv[1]));
    }
    fail_usage(printable(error.what()), help_hint());
  }
  if (app_->get_subcommands().empty()) fail_usage("no command was given.", help_hint());
  return std::ranges::find(names_, app_->get_subcommands()[0]->get_name()) - names_.begin();
}

std::vector<Outline> CommandLine::outline() const {
  std::vector<Outline> commands;
  for (const std::string& name : names_) {
    const CLI::App& app = *app_->get_subcommand(name);
    Outline& command = commands.emplace_back(Outline{name, app.get_description()});
    for (const CLI::Option* option : app.get_options()) {
      if (option->get_group().empty()) continue;
      Entry entry{.help = option->get_description()};
      for (const std::string& each : option->get_snames()) entry.names.push_back("-" + each);
      for (const std::string& each : option->get_lnames()) entry.names.push_back("--" + each);
      if (entry.names.empty()) {
        entry.type = option->get_name();
      } else if (option->get_expected_max() > 0) {
        entry.type = option->get_type_name();
      }
      (entry.names.empty() ? command.arguments : command.flags).push_back(std::move(entry));
    }
  }
  return commands;
}

}  // namespace sprat::cli
