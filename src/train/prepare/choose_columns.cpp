#include "train/prepare/choose_columns.h"

#include <fmt/format.h>

#include <span>

#include "base/error.h"
#include "base/text.h"
#include "features/target.h"
#include "table/naming.h"
#include "table/profile.h"

namespace sprat::training {
namespace {

std::vector<table::ColumnRequest> requests_for(const Roles& roles, std::optional<Task> task,
                                               bool plain) {
  std::vector<table::ColumnRequest> requests;
  requests.reserve(roles.of_column.size());
  for (const Role role : roles.of_column)
    requests.push_back({.skip = role == Role::ignored, .literal = plain});
  if (roles.time) requests[*roles.time].skip = false;
  if (roles.weight) requests[*roles.weight].kind = ColumnKind::number;
  if (roles.exposure) requests[*roles.exposure].kind = ColumnKind::number;
  if (task)
    requests[roles.target].kind =
        task == Task::regression ? ColumnKind::number : ColumnKind::category;
  return requests;
}

/// Why a column is not an input, or nothing if it is one.
std::optional<std::string> reason_to_leave_out(const table::Table& table, std::size_t index,
                                               const Roles& roles, const table::RowSet& rows,
                                               bool plain, Context& context) {
  const table::Column& column = table.columns[index];
  const Role role = roles.of_column[index];
  if (role == Role::target) return tr_later("the target");
  if (role == Role::weight) return tr_later("the row weights");
  if (role == Role::group) return tr_later("the groups");
  if (role == Role::ignored) return tr_later("named by --ignore");
  if (plain && column.kind == ColumnKind::date) return tr_later("--plain takes no dates");
  if (role == Role::kept || role == Role::exposure) return std::nullopt;
  auto reason = table::reason_to_ignore(table, index, rows, roles.target);
  // One-hot, each of the single values beside the frequent ones would take an input.
  if (!reason && plain && column.is_coded() && table::has_mostly_single_levels(column, rows))
    return column.kind == ColumnKind::text ? table::free_text : table::mostly_single;
  // PyTorch would be given every numeric column, and its weights expect them all.
  if (reason && plain && column.kind == ColumnKind::number && !column.unnamed_index &&
      column.missing < table.rows) {
    context.note("kept", tr("{} ({}): --plain uses every number; see --ignore", quote(column.name),
                            translated(*reason)));
    return std::nullopt;
  }
  return reason;
}

TextClaim text_claim(const table::Column& column, const features::SourceColumn& source, Role role,
                     std::size_t rows) {
  // With fewer, each level has rows enough to be learnt by itself.
  constexpr std::size_t many_levels = 30;
  if (column.kind == ColumnKind::text && source.used)
    return column.declared || role == Role::kept ||
                   table::has_frequent_values(column, table::RowSet(rows))
               ? TextClaim::demanded
               : TextClaim::prose;
  if (column.kind != ColumnKind::category || column.declared ||
      table::naming_of(column.name) == table::Naming::identifier)
    return TextClaim::none;
  const bool has_rare_levels =
      source.used ? column.level_count() >= many_levels && column.level_count() * 50 >= rows
                  : source.may_be_missed && table::is_ignored_on_its_values_alone(column, rows);
  return has_rare_levels ? TextClaim::spelling : TextClaim::none;
}

/// `flags` says which flag, if any, has named each column.
std::size_t default_target(const table::Reader& reader, std::span<const std::string_view> flags,
                           Context& context) {
  const std::vector<std::string>& names = reader.layout().names;
  table::TargetGuess guess = {{names.size() - 1}};
  if (reader.layout().has_header && reader.rules().looks_closer_at_columns()) {
    std::vector<std::string> unclaimed = names;
    for (std::size_t index = 0; index < names.size(); ++index) {
      if (!flags[index].empty()) unclaimed[index].clear();
    }
    guess = table::guess_target(unclaimed);
  }
  const auto listed = [&](const std::vector<std::size_t>& columns) {
    std::vector<std::string> some;
    some.reserve(columns.size());
    for (const std::size_t column : columns) some.push_back(names[column]);
    return quote_list(some);
  };
  const std::string cure = tr("Name the column to predict with --target.");
  const std::size_t target = guess.columns[0];
  if (guess.columns.size() > 1) {
    fail_usage(
        tr("{}: columns {} are each named like the target.", reader.name(), listed(guess.columns)),
        cure, "unusable_target");
  }
  if (!flags[target].empty()) {
    fail_usage(tr("{} names {}, the last column, which is the target by default.", flags[target],
                  quote(names[target])),
               cure, "unusable_target");
  }
  if (!guess.rivals.empty()) {
    context.warn(
        {"target_guessed", tr("{}: column {} was taken for the target, but it could be {}. {}",
                              reader.name(), quote(names[target]), listed(guess.rivals), cure)});
  } else if (target + 1 < names.size()) {
    context.note("target", tr("{}, for its name, and not the last column (--target "
                              "overrides)",
                              quote(names[target])));
  }
  return target;
}

}  // namespace

Roles assign_roles(const table::Reader& reader, const ColumnOptions& options, Context& context) {
  const std::vector<std::string>& names = reader.layout().names;
  Roles roles = {std::vector(names.size(), Role::candidate)};
  std::vector<std::string_view> flags(names.size());
  const auto assign = [&](const std::string& column, Role role, std::string_view flag) {
    const std::size_t index = reader.find_column(column, flag);
    if (!flags[index].empty() && flags[index] != flag) {
      fail_usage(
          tr("column {} is named by both {} and {}.", quote(names[index]), flags[index], flag));
    }
    flags[index] = flag;
    roles.of_column[index] = role;
    return index;
  };
  for (const std::string& column : options.ignore) assign(column, Role::ignored, "--ignore");
  for (const std::string& column : options.keep) assign(column, Role::kept, "--keep");
  if (options.weight_column)
    roles.weight = assign(*options.weight_column, Role::weight, "--weight-column");
  if (options.exposure) roles.exposure = assign(*options.exposure, Role::exposure, "--exposure");
  if (options.target) roles.target = assign(*options.target, Role::target, "--target");

  // These two may be ignored or kept as well, but are neither the target nor the weights.
  const auto assign_key = [&](const std::string& column, std::string_view flag) {
    const std::size_t index = reader.find_column(column, flag);
    const Role role = roles.of_column[index];
    const bool shared = role == Role::ignored || role == Role::kept || role == Role::group;
    return shared ? index : assign(column, Role::candidate, flag);
  };
  if (options.group_column) {
    roles.group = assign_key(*options.group_column, "--group-column");
    if (Role& role = roles.of_column[*roles.group]; role == Role::candidate) role = Role::group;
  }
  if (options.time_column) roles.time = assign_key(*options.time_column, "--time-column");

  if (!options.target) roles.target = default_target(reader, flags, context);
  roles.of_column[roles.target] = Role::target;
  return roles;
}

table::Table read_table(table::Reader& reader, const Roles& roles, std::optional<Task> task,
                        bool plain) {
  std::vector<table::ColumnRequest> requests = requests_for(roles, task, plain);
  table::Table table = reader.read(requests);
  if (!features::has_worded_class(reader, table, roles.target)) return table;
  requests[roles.target].kind = ColumnKind::category;
  table = {};
  return reader.read(requests);
}

void read_keys_as_categories(table::Reader& reader, table::Table& table, const Roles& roles,
                             const table::RowSet& rows, Context& context) {
  for (std::size_t index = 0; index < table.columns.size(); ++index) {
    table::Column& column = table.columns[index];
    if (roles.of_column[index] != Role::candidate || index == roles.time ||
        !table::holds_keys(column, table.rows) ||
        table::reason_to_ignore(table, index, rows, roles.target))
      continue;
    column = reader.read_as_category(index);
    context.note(
        "keys",
        tr("{} is named like an identifier, so its numbers are categories (--numeric overrides)",
           quote(column.name)));
  }
}

features::Encoding choose_columns(const table::Reader& reader, const table::Table& table,
                                  const Roles& roles, const table::RowSet& rows, bool plain,
                                  Context& context) {
  features::Encoding encoding = {reader.layout().has_header, reader.layout().delimiter};
  encoding.exposure = roles.exposure;
  for (std::size_t index = 0; index < table.columns.size(); ++index) {
    const table::Column& column = table.columns[index];
    const auto reason = reason_to_leave_out(table, index, roles, rows, plain, context);
    const bool as_levels =
        !reason && column.kind == ColumnKind::text && (plain || !table.rules.surveys_inputs());
    encoding.columns.push_back({column.name, as_levels ? ColumnKind::category : column.kind,
                                !reason, reason.value_or(""), column.format, column.is_wide()});
    encoding.columns.back().may_be_missed =
        reason && is_wanted(roles.of_column[index]) && table::varies(column, rows);
  }
  return encoding;
}

SurveyOptions survey_options(const features::Encoding& encoding, const table::Table& table,
                             const Roles& roles) {
  SurveyOptions options = {.time_column = roles.time};
  for (std::size_t index = 0; index < table.columns.size(); ++index) {
    const Role role = roles.of_column[index];
    options.claims.push_back(
        is_wanted(role) && index != roles.time
            ? text_claim(table.columns[index], encoding.columns[index], role, table.rows)
            : TextClaim::none);
    options.kept.push_back(role == Role::kept);
  }
  return options;
}

}  // namespace sprat::training
