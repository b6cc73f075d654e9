// Tells the user which columns a model uses.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "sprat/names.h"
#include "table/profile.h"
#include "table/values.h"
#include "train/prepare/choose_columns.h"

namespace sprat::training {
namespace {

void note_survey(const features::Encoding& encoding, Context& context) {
  if (encoding.screened_from > 0) {
    context.note(
        "screened",
        tr("{} are too many for {}, so each member picks its own among the {} that tell most",
           count_of(encoding.screened_from, "input"), count_of(encoding.rows, "row"),
           grouped(encoding.inputs.size())));
  }
  std::vector<std::string> names;
  names.reserve(encoding.texts.size());
  for (const features::NGrams& text : encoding.texts)
    names.push_back(
        tr("{} as {}", quote(encoding.columns[text.column].name), count_of(text.rows(), "n-gram")));
  if (!names.empty()) {
    const std::size_t room = room_for_ngrams(context.memory_budget(), names.size());
    const bool cramped =
        room < most_ngrams && std::ranges::count(encoding.texts, room, &features::NGrams::rows) > 0;
    context.note("text", fmt::format("{}{}", comma_list(names),
                                     cramped ? tr("; more --memory would allow more") : ""));
  }
  names.clear();
  for (const features::Cross& cross : encoding.crosses) {
    const auto [first, second] =
        std::minmax(encoding.inputs[cross.first].column, encoding.inputs[cross.second].column);
    std::string name = quote(encoding.columns[first].name);
    name +=
        first == second ? tr(" in fine bins") : tr(" by {}", quote(encoding.columns[second].name));
    if (std::ranges::find(names, name) == names.end()) names.push_back(std::move(name));
  }
  if (!names.empty()) context.note("crosses", comma_list(names));
}

}  // namespace

void note_columns(const features::Encoding& encoding, const table::Table& table, const Roles& roles,
                  bool plain, Context& context) {
  std::array<std::size_t, names_of<ColumnKind>.size()> used{};
  std::size_t dropped = 0;
  for (std::size_t index = 0; index < table.columns.size(); ++index) {
    const features::SourceColumn& column = encoding.columns[index];
    if (!is_wanted(roles.of_column[index]) || column.reason == screened_out) continue;
    if (column.used) {
      ++used[static_cast<std::size_t>(column.kind)];
    } else if (++dropped <= 10) {
      const std::vector<std::string>& levels = table.columns[index].levels;
      const bool digits = levels.size() > 1 && (table::parse_number(levels[0], '.') ||
                                                table::parse_number(levels[1], '.'));
      context.note("ignored", tr("{} ({}){}", quote(column.name), translated(column.reason),
                                 digits ? tr("; if it is a quantity, name it in --numeric") : ""));
    }
  }
  if (dropped > 10)
    context.note("ignored", tr("{} more; `sprat inspect` lists them", grouped(dropped - 10)));

  std::vector<std::string> parts;
  if (used[0] > 0) parts.push_back(count_of(used[0], "number"));
  if (used[1] > 0) parts.push_back(count_of(used[1], "category", "categories"));
  if (used[2] > 0) parts.push_back(count_of(used[2], "date"));
  if (used[3] > 0) parts.push_back(count_of(used[3], "text"));
  if (parts.empty() && plain &&
      std::ranges::count(encoding.columns, table::free_text, &features::SourceColumn::reason) > 0) {
    fail(tr("{}: there is no column to learn from besides the target.", table.name),
         tr("Leave out --plain, which takes no free text."), "no_inputs");
  }
  if (parts.empty() && table.in_memory &&
      table.columns.size() > 1) {  // There is no file to inspect.
    const features::SourceColumn& first =
        encoding.columns[roles.target == 0 ? table.columns.size() - 1 : 0];
    fail(tr("{}: there is no column to learn from besides the target.", table.name),
         tr("Column {} is left out ({}), and --keep overrides that.", quote(first.name),
            translated(first.reason)));
  }
  if (parts.empty()) {
    fail(tr("{}: there is no column to learn from besides the target.", table.name),
         table.columns.size() == 1 && !table.in_memory
             ? tr("The file seems to have one column. If it has more, name their separator with "
                  "--delimiter.")
             : tr("`sprat inspect` says why each is left out, and --keep overrides that."),
         "no_inputs");
  }
  context.note("inputs", comma_list(parts));
  note_survey(encoding, context);
}

}  // namespace sprat::training
