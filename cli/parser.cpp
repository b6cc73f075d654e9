// From words to a command and its arguments. CLI11 is slow to compile, so only this file has it.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <sstream>

#include "base/language.h"
#include "commands.h"
#include "mistakes.h"
#include "system/files.h"
#include "system/terminal.h"

namespace sprat::cli {
namespace {

/// CLI11's help, without its "REQUIRED" and "Excludes:".
class Help final : public CLI::Formatter {
 public:
  Help() {
    column_width(27);
    label("SUBCOMMAND", "COMMAND");
    label("Positionals", tr("Arguments"));
    label("Usage", tr("Usage"));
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

void declare(const Entry& entry, CLI::App& command, Arguments& given) {
  const options::Option& row = *entry.option;
  const auto set = [&row, &given](const options::Setting& setting) {
    row.field.set(given, setting);
    given.named.insert(row.name);
  };
  const std::string names = fmt::format("{}", fmt::join(entry.names, ","));
  if (row.is_switch()) {
    const bool on = entry.names.back() == row.flag;
    CLI::Option* flag = command.add_flag_callback(
        names, [set, on] { set(on); }, entry.help);
    flag->group(entry.heading)->disable_flag_override();
    if (CLI::Option* opposite = on ? nullptr : command.get_option_no_throw(row.flag))
      opposite->excludes(flag);
    return;
  }
  const auto take = [set, &row](const CLI::results_t& texts) {
    for (const std::string& text : texts) set(row.parse(text));
    return true;
  };
  CLI::Option* option = command.add_option(names.empty() ? entry.type : names, take, entry.help);
  if (names.empty()) {
    option->required();
  } else {
    option->type_name(entry.type)->group(entry.heading);
  }
  if (row.type.name == "paths") option->expected(1, -1)->take_all()->allow_extra_args();
  if (row.type.name == "columns") option->take_all();
  // The command counts them, since it can say what each is for.
  if (entry.values() > 1) option->take_all()->allow_extra_args();
}

/// CLI11 has one exception for all of these.
std::string wrong_count(const CLI::App& command, const Words& words) {
  for (const CLI::Option* option : command.get_options()) {
    const std::string name = option->get_name(false, true);
    const std::string flag = name.substr(name.rfind(',') + 1);
    const auto has_value = [&](const std::string& word) { return word.starts_with(flag + "="); };
    if (option->get_expected_max() == 0 && std::ranges::any_of(words, has_value))
      return tr("{} takes no value", flag);
    if (option->count() > 1 && option->get_multi_option_policy() == CLI::MultiOptionPolicy::Throw)
      return tr("{} is given more than once", flag);
  }
  const std::string last = words.back().substr(0, words.back().find('='));
  const CLI::Option* option = command.get_option_no_throw(last);
  return tr("{} needs a value", (option != nullptr ? "--" + option->get_single_name() : last));
}

/// In our own words, which can be translated.
std::string complaint(const CLI::ParseError& error, const CLI::App& command, const Words& words) {
  const auto kind = static_cast<CLI::ExitCodes>(error.get_exit_code());
  if (kind == CLI::ExitCodes::ArgumentMismatch) return wrong_count(command, words);
  for (const CLI::Option* option : command.get_options()) {
    if (kind == CLI::ExitCodes::RequiredError && option->get_required() && option->count() == 0)
      return tr("{} is required", option->get_name());
    if (kind != CLI::ExitCodes::ExcludesError || option->count() == 0) continue;
    for (const CLI::Option* other : option->get_excludes()) {
      if (other->count() > 0) return tr("{} excludes {}", option->get_name(), other->get_name());
    }
  }
  return error.what();
}

}  // namespace

const Command* parse(Words words, Arguments& given) {
  if (!words.empty() && words[0] == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  CLI::App app(tr("Trains neural networks on tables, at the hardware's limit."), "sprat");
  app.option_defaults()->group(tr("Options"));
  app.set_help_flag("-h,--help", tr("Print this help message and exit"));
  app.set_version_flag("--version", program_name(),
                       tr("Display program version information and exit"));
  app.formatter(std::make_shared<Help>());
  app.footer(tr("`sprat COMMAND --help` lists a command's flags. To start: sprat train TABLE.csv"));
  app.require_subcommand(0, 1);
  app.allow_windows_style_options(false);  // There too, /data/a.csv is a path.

  Refusal refusal = {words.empty() ? "" : words[0]};
  const Command* chosen = nullptr;
  for (const Command& command : commands()) {
    CLI::App& own = *app.add_subcommand(command.name, std::string(translated(command.help)))
                         ->group(tr("Commands"))
                         ->footer("");
    own.get_help_ptr()->group(tr("Options"));
    if (command.takes == options::doctor)
      own.footer(tr(
          "  -- COMMAND...            The command to run and explain, as in -- python train.py"));
    if (std::ranges::count(words, command.name) == 0) continue;  // Its flags cannot be wanted.
    if (command.name == refusal.first_word) chosen = &command;
    const Outline outline(command.name, command.help, command.takes);
    for (const auto* entries : {&outline.arguments, &outline.flags, &outline.ignored}) {
      for (const Entry& entry : *entries) {
        if (entry.option != nullptr) declare(entry, own, given);
      }
    }
  }
  // CLI11 would interpret what follows `--`, and split "[a,b]" into its items.
  if (chosen != nullptr && chosen->takes == options::doctor) {
    const auto separator = std::ranges::find(words, "--");
    refusal.lacks_separator = separator == words.end();
    if (!refusal.lacks_separator) given.watched.assign(separator + 1, words.end());
    words.erase(separator, words.end());
  }
  try {
    app.parse(Words(words.rbegin(), words.rend()));
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app.exit(request, text);
    system::write_text(stdout, text.str());
    return nullptr;
  } catch (const CLI::ParseError& error) {
    const auto kind = static_cast<CLI::ExitCodes>(error.get_exit_code());
    refusal.complaint = chosen != nullptr
                            ? complaint(error, *app.get_subcommand(chosen->name), words)
                            : error.what();
    refusal.lacks_argument = kind == CLI::ExitCodes::RequiredError;
    refusal.unplaced = app.remaining(true);
    reject(refusal, outlines());
  }
  if (chosen == nullptr) reject({}, outlines());
  // A later word is likelier a slip than a part that has gone.
  for (std::size_t at = 1; at < given.data.size(); ++at) {
    std::error_code error;
    const std::string& word = given.data[at];
    if (system::is_stream(word) || exists(system::as_path(word), error) || error) continue;
    reject({.first_word = refusal.first_word, .unplaced = {word}}, outlines());
  }
  return chosen;
}

}  // namespace sprat::cli
