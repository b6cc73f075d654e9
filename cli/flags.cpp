#include "flags.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <sstream>

#include "mistakes.h"
#include "sprat/sprat.h"
#include "system/terminal.h"

namespace sprat::cli {
namespace {

/// CLI11's help, without its "REQUIRED" and "Excludes:".
class Help final : public CLI::Formatter {
 public:
  Help() {
    column_width(27);
    label("SUBCOMMAND", "COMMAND");
    label("Positionals", "Arguments");
  }

  std::string make_option_opts(const CLI::Option* option) const override {
    const bool takes_value = option->nonpositional() && option->get_expected_max() > 0;
    return takes_value ? " " + option->get_type_name() : "";
  }

  /// What follows `--` is described in the footer.
  std::string make_usage(const CLI::App* app, std::string name) const override {
    std::string usage = Formatter::make_usage(app, std::move(name));
    const std::string footer = app->get_footer();
    if (footer.starts_with("  -- "))
      usage.insert(usage.size() - 1, footer.substr(1, footer.find(' ', 5) - 1));
    return usage;
  }
};

}  // namespace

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
  app_->formatter(std::make_shared<Help>());
  app_->footer("`sprat COMMAND --help` lists a command's flags. To start: sprat train TABLE.csv");
  app_->require_subcommand(0, 1);
  app_->allow_windows_style_options(false);  // There too, /data/a.csv is a path.
}

CommandLine::~CommandLine() = default;

Flags CommandLine::add_command(const std::string& name, const std::string& help) {
  CLI::App* command = app_->add_subcommand(name, help)->group("Commands")->footer("");
  return {*command, rests_[names_.emplace_back(name)], "Options"};
}

std::optional<std::size_t> CommandLine::parse(int argc, const char* const* argv) {
  std::vector<std::string> words(argv + std::min(argc, 1), argv + argc);
  if (!words.empty() && words[0] == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  bool lacks_mark = false;
  // CLI11 would read meaning into what follows `--`, and split "[a,b]" into its items.
  if (const auto rest = words.empty() ? rests_.end() : rests_.find(words[0]);
      rest != rests_.end() && rest->second != nullptr) {
    const auto mark = std::ranges::find(words, "--");
    lacks_mark = mark == words.end();
    if (!lacks_mark) rest->second->assign(mark + 1, words.end());
    words.erase(mark, words.end());
  }
  try {
    app_->parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app_->exit(request, text);
    system::write_text(stdout, text.str());
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    reject({words.empty() ? "" : words[0], error.what(), app_->remaining(true), lacks_mark},
           outline());
  }
  if (app_->get_subcommands().empty()) reject({}, outline());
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
