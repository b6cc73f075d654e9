#include "flags.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <sstream>

#include "base/text.h"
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

Words words_of(const auto& views) { return {views.begin(), views.end()}; }

/// "Learning rate [0.001]"
std::string help_of(const options::Option& row, options::Commands command) {
  options::Help help = row.help;
  for (const auto& [which, own] : row.helps) help = which == command ? own : help;
  std::string text = fmt::format("{}{}", fmt::join(row.field.names, ", "), help.text);
  if (help.usual.empty()) return text;
  const bool with_plain = command == options::train && !help.plain.empty();
  return fmt::format("{} [{}{}{}]", text, help.usual, with_plain ? "; with --plain " : "",
                     with_plain ? help.plain : "");
}

/// CLI11 has one exception for all of these.
std::string wrong_count(const CLI::App& command, const Words& words) {
  for (const CLI::Option* option : command.get_options()) {
    const std::string name = option->get_name(false, true);
    const std::string flag = name.substr(name.rfind(',') + 1);
    const auto has_value = [&](const std::string& word) { return word.starts_with(flag + "="); };
    if (option->get_expected_max() == 0 && std::ranges::any_of(words, has_value))
      return flag + " takes no value";
    if (option->count() > 1 && option->get_multi_option_policy() == CLI::MultiOptionPolicy::Throw)
      return flag + " is given more than once";
  }
  const std::string last = words.back().substr(0, words.back().find('='));
  const CLI::Option* option = command.get_option_no_throw(last);
  return (option != nullptr ? "--" + option->get_single_name() : last) + " needs a value";
}

}  // namespace

void Flags::argument(const std::string& name, const std::string& help, std::string& field,
                     std::span<const std::string_view> choices) {
  command_.add_option(name, field, help)->required()->type_name("");
  outline_.arguments.push_back({{}, name, help, words_of(choices)});
}

void Flags::rest(const std::string& name, const std::string& help,
                 std::vector<std::string>& field) {
  command_.footer(fmt::format("  -- {:<22}{}", name, help));
  outline_.rest = &field;
}

void Flags::flag(const std::string& names, const std::string& help,
                 const std::function<void()>& set) {
  command_.add_flag_callback(names, set, help)->group(heading_)->disable_flag_override();
  if (!heading_.empty()) outline_.flags.push_back({words_of(split(names, ',')), "", help});
}

void Flags::option(const std::string& names, const std::string& type, const std::string& help,
                   const std::function<void(const Value&)>& set, Words choices) {
  const std::string flag = names.substr(names.rfind(',') + 1);
  const auto take = [flag, set](const CLI::results_t& texts) {
    for (const std::string& text : texts) set({flag, text});
    return true;
  };
  command_.add_option(names, take, help)->type_name(type)->group(heading_);
  if (type.find('|') != std::string::npos) choices = words_of(split(type, '|'));
  if (!heading_.empty())
    outline_.flags.push_back({words_of(split(names, ',')), type, help, std::move(choices)});
}

void Flags::from_table(const options::Option& row, const std::string& help, Given& given) {
  const auto set = [&row, &given](const options::Setting& setting) {
    row.field.set(given, setting);
    given.names.insert(row.name);
  };
  if (row.is_switch()) {
    if (!help.empty()) flag(row.flag, help, [set] { set(true); });
    if (row.negation.empty()) return;
    flag(row.negated_flag(), std::string(row.negation), [set] { set(false); });
    if (!help.empty()) exclusive(row.flag, row.negated_flag());
    return;
  }
  option(
      row.flag, std::string(row.type.placeholder), help,
      [set, &row](const Value& value) { set(row.parse(value.text)); },
      row.field.names.empty() ? words_of(split(row.suggestions, ' ')) : words_of(row.field.names));
  if (row.type.name == "columns") command_.get_option(row.flag)->take_all();
}

void Flags::shared(options::Commands command, Given& given) {
  const auto is_free = [&](const std::string& name) {
    return command_.get_option_no_throw(name) == nullptr;
  };
  for (const options::Option& row : options::table()) {
    if ((row.commands & command) != 0) {
      const bool fixes = command == options::tune && row.recipe.get;
      under(fixes ? "Settings to hold fixed (the others are searched, from these defaults)"
                  : row.heading)
          .from_table(row, help_of(row, command), given);
    } else if (row.heading == options::running_heading && is_free(row.flag)) {
      under("").from_table(row, "-", given);
    }
  }
  if (!is_free("--json")) return;
  Flags running = under(options::running_heading);
  running.flag("--json", "Print the result as one JSON object", [&] { given.json = true; });
  running.flag("-q,--quiet", "Show no notes and no progress bar", [&] { given.quiet = true; });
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
  const Entry own_help = {{"-h", "--help"}, "", command->get_help_ptr()->get_description()};
  return {*command, outlines_.emplace_back(Outline{name, help, {own_help}}), "Options"};
}

std::optional<std::size_t> CommandLine::parse(Words words) {
  if (!words.empty() && words[0] == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  Refusal refusal = {words.empty() ? "" : words[0]};
  const auto find = [&](const std::string& name) {
    return std::ranges::find(outlines_, name, &Outline::name);
  };
  // CLI11 would interpret what follows `--`, and split "[a,b]" into its items.
  if (const auto named = find(refusal.first_word);
      named != outlines_.end() && named->rest != nullptr) {
    const auto separator = std::ranges::find(words, "--");
    refusal.lacks_separator = separator == words.end();
    if (!refusal.lacks_separator) named->rest->assign(separator + 1, words.end());
    words.erase(separator, words.end());
  }
  try {
    app_->parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app_->exit(request, text);
    system::write_text(stdout, text.str());
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    const auto kind = static_cast<CLI::ExitCodes>(error.get_exit_code());
    const bool miscounted =
        kind == CLI::ExitCodes::ArgumentMismatch && find(words[0]) != outlines_.end();
    refusal.complaint =
        miscounted ? wrong_count(*app_->get_subcommand(words[0]), words) : error.what();
    refusal.lacks_argument = kind == CLI::ExitCodes::RequiredError;
    refusal.unplaced = app_->remaining(true);
    reject(refusal, outlines_);
  }
  if (app_->get_subcommands().empty()) reject({}, outlines_);
  return find(app_->get_subcommands()[0]->get_name()) - outlines_.begin();
}

}  // namespace sprat::cli
