#include "outline.h"

#include <fmt/format.h>

#include "base/text.h"

namespace sprat::cli {
namespace {

/// "Learning rate [0.001]"
std::string help_of(const options::Option& row, options::Commands command) {
  options::Help help = row.help;
  for (const auto& [which, own] : row.helps) help = (which & command) != 0 ? own : help;
  std::string text(translated(help.text));
  if (text.empty()) text = fmt::format("{}", fmt::join(row.field.names, translated(", ")));
  if (help.usual.empty()) return text;
  if (command == options::train && !help.plain.empty())
    return tr("{} [{}; with --plain {}]", text, translated(help.usual), translated(help.plain));
  return fmt::format("{} [{}]", text, translated(help.usual));
}

}  // namespace

std::size_t Entry::values() const { return split(type, ' ').size(); }

Outline::Outline(const char* command, const char* summary, options::Commands takes)
    : name(command),
      help(translated(summary)),
      flags{{{"-h", "--help"}, "", tr("Print this help message and exit")}} {
  for (const options::Option& row : options::table()) {
    const bool taken = (row.commands & takes) != 0;
    if (!taken && (row.heading != options::running_heading || takes == options::completion))
      continue;
    Entry entry = {{row.flag},
                   std::string(row.type.placeholder),
                   help_of(row, takes),
                   {row.field.names.begin(), row.field.names.end()},
                   std::string(translated(row.heading)),
                   &row};
    for (const std::string_view word : split(row.suggestions, ' '))
      entry.choices.emplace_back(word);
    if (!row.letter.empty()) entry.names.emplace(entry.names.begin(), row.letter);
    if (takes == options::tune && row.recipe.get)
      entry.heading =
          tr("Settings to hold fixed (the search starts from these defaults, and varies most)");

    if (!taken) {
      entry.heading.clear();
      ignored.push_back(entry);
    } else if (!row.flag.starts_with('-')) {
      arguments.push_back({{}, row.flag, entry.help, entry.choices, "", &row});
    } else if (!entry.help.empty()) {
      flags.push_back(entry);
    }
    if (!row.negation.empty())
      flags.push_back({{row.negated_flag()},
                       "",
                       std::string(translated(row.negation)),
                       {},
                       entry.heading,
                       &row});
  }
}

Words Outline::flag_names(bool only_valued) const {
  Words all;
  for (const Entry& flag : flags) {
    if (!only_valued || !flag.type.empty())
      all.insert(all.end(), flag.names.begin(), flag.names.end());
  }
  return all;
}

}  // namespace sprat::cli
