#include "train/prepare.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "features/encode.h"
#include "features/fit.h"
#include "features/leak.h"
#include "sprat/names.h"
#include "table/number.h"
#include "table/profile.h"
#include "train/recipe.h"
#include "train/weights.h"

namespace sprat {
namespace {

enum class Role { candidate, kept, ignored, target, weight };

struct Roles {
  std::vector<Role> of_column;
  std::size_t target = 0;
  std::optional<std::size_t> weight;
};

Roles assign_roles(const Reader& reader, const TrainOptions& options) {
  const std::vector<std::string>& names = reader.layout().names;
  Roles roles = {std::vector(names.size(), Role::candidate)};
  std::vector<std::string_view> flags(names.size());
  const auto assign = [&](const std::string& column, Role role, std::string_view flag) {
    const std::size_t index = reader.find_column(column, flag);
    if (!flags[index].empty() && flags[index] != flag) {
      fail_usage(fmt::format("column {} is named by both {} and {}.", quote(names[index]),
                             flags[index], flag));
    }
    flags[index] = flag;
    roles.of_column[index] = role;
    return index;
  };
  for (const std::string& column : options.ignore) assign(column, Role::ignored, "--ignore");
  for (const std::string& column : options.keep) assign(column, Role::kept, "--keep");
  if (options.weight_column)
    roles.weight = assign(*options.weight_column, Role::weight, "--weight-column");
  if (options.target) {
    roles.target = assign(*options.target, Role::target, "--target");
    return roles;
  }
  roles.target = names.size() - 1;
  if (!flags.back().empty()) {
    fail_usage(fmt::format("{} names {}, the last column, which is the target by default.",
                           flags.back(), quote(names.back())),
               "Name the column to predict with --target.");
  }
  roles.of_column.back() = Role::target;
  return roles;
}

std::vector<ColumnRequest> requests_for(const Roles& roles, const TrainOptions& options) {
  std::vector<ColumnRequest> requests;
  requests.reserve(roles.of_column.size());
  for (const Role role : roles.of_column) requests.push_back({.skip = role == Role::ignored});
  if (roles.weight) requests[*roles.weight].kind = ColumnKind::number;
  if (options.task)
    requests[roles.target].kind =
        options.task == Task::regression ? ColumnKind::number : ColumnKind::category;
  return requests;
}

Table read_table(Reader& reader, const Roles& roles, const TrainOptions& options) {
  std::vector<ColumnRequest> requests = requests_for(roles, options);
  Table table = reader.read(requests);
  if (!has_worded_class(reader, table, roles.target)) return table;
  requests[roles.target].kind = ColumnKind::category;
  table = {};
  return reader.read(requests);
}

void read_keys_as_categories(Reader& reader, Table& table, const Roles& roles, Context& context) {
  for (std::size_t index = 0; index < table.columns.size(); ++index) {
    Column& column = table.columns[index];
    if (roles.of_column[index] != Role::candidate || !holds_keys(column, table.rows) ||
        reason_to_ignore(column, table.rows))
      continue;
    column = reader.read_as_category(index);
    context.note(
        "keys",
        fmt::format(
            "{} is named like an identifier, so its numbers are categories (--numeric overrides)",
            quote(column.name)));
  }
}

void note_pooled_levels(const Encoding& encoding, Context& context) {
  for (const Input& input : encoding.inputs) {
    const auto* category = std::get_if<CategoryInput>(&input.form);
    if (category == nullptr || category->common < most_common_levels) continue;
    const SourceColumn& column = encoding.columns[input.column];
    context.note(
        "pooled",
        fmt::format("{} has {} categories; all but the commonest {} count as one",
                    quote(column.name), grouped(column.levels.size()), grouped(category->common)));
  }
}

/// Why a column is not an input, or nothing if it is one.
std::optional<std::string> reason_to_leave_out(const Table& table, const Column& column, Role role,
                                               bool plain, Context& context) {
  if (role == Role::target) return "the target";
  if (role == Role::weight) return "the row weights";
  if (role == Role::ignored) return "named by --ignore";
  if (plain && column.kind == ColumnKind::date) return "--plain takes no dates";
  if (role == Role::kept) return std::nullopt;
  auto reason = reason_to_ignore(column, table.rows);
  // PyTorch would be given every numeric column, and its weights expect them all.
  if (reason && plain && column.kind == ColumnKind::number && !column.unnamed_index &&
      column.missing < table.rows) {
    context.note("kept", fmt::format("{} ({}): --plain uses every number; see --ignore",
                                     quote(column.name), *reason));
    return std::nullopt;
  }
  return reason;
}

Encoding choose_columns(const Reader& reader, const Table& table, const Roles& roles, bool plain,
                        Context& context) {
  Encoding encoding = {reader.layout().has_header, reader.layout().delimiter};
  std::array<std::size_t, names_of<ColumnKind>.size()> used{};
  std::size_t dropped = 0;
  for (std::size_t index = 0; index < table.columns.size(); ++index) {
    const Column& column = table.columns[index];
    const Role role = roles.of_column[index];
    const auto reason = reason_to_leave_out(table, column, role, plain, context);
    const ColumnKind kind =
        !reason && column.kind == ColumnKind::text ? ColumnKind::category : column.kind;
    encoding.columns.push_back(
        {column.name, kind, !reason, reason.value_or(""), column.format, !column.wide.empty()});
    if (!reason) {
      ++used[static_cast<std::size_t>(kind)];
    } else if ((role == Role::candidate || role == Role::kept) && ++dropped <= 10) {
      const bool digits = column.levels.size() > 1 && (parse_number(column.levels[0], '.') ||
                                                       parse_number(column.levels[1], '.'));
      context.note("ignored",
                   fmt::format("{} ({}){}", quote(column.name), *reason,
                               digits ? "; if it is a quantity, name it in --numeric" : ""));
    }
  }
  if (dropped > 10)
    context.note("ignored",
                 fmt::format("{} more; `sprat inspect` lists them", grouped(dropped - 10)));

  std::vector<std::string> parts;
  if (used[0] > 0) parts.push_back(count_of(used[0], "number"));
  if (used[1] > 0) parts.push_back(count_of(used[1], "category", "categories"));
  if (used[2] > 0) parts.push_back(count_of(used[2], "date"));
  if (parts.empty() && table.in_memory &&
      table.columns.size() > 1) {  // There is no file to inspect.
    const SourceColumn& first = encoding.columns[roles.target == 0 ? table.columns.size() - 1 : 0];
    fail(fmt::format("{}: there is no column to learn from besides the target.", table.name),
         fmt::format("Column {} is left out ({}), and --keep overrides that.", quote(first.name),
                     first.reason));
  }
  if (parts.empty()) {
    fail(fmt::format("{}: there is no column to learn from besides the target.", table.name),
         table.columns.size() == 1 && !table.in_memory
             ? "The file seems to have one column. If it has more, name their separator with "
               "--delimiter."
             : "`sprat inspect` says why each is left out, and --keep overrides that.");
  }
  context.note("inputs", fmt::format("{}", fmt::join(parts, ", ")));
  return encoding;
}

Dataset encode(const Table& table, const Encoding& encoding, const FittedTarget& fitted,
               const std::vector<double>& weights, Context& context) {
  const Target& target = fitted.target;
  const std::size_t rows = weights.size();
  const std::size_t inputs = encoding.inputs.size();
  context.require_memory(
      static_cast<double>(rows) * static_cast<double>(inputs + 2) * sizeof(float),
      fmt::format("{}: {} of {}", table.name, count_of(rows, "row"), count_of(inputs, "input")),
      "Leave out columns with --ignore, or use fewer rows.");
  Dataset data(rows, inputs);
  Encoder(encoding, table).encode(fitted.values.rows, data.row(0), data.stride(), context.pool());
  for (std::size_t row = 0; row < rows; ++row) {
    double value = fitted.values.values[row];
    if (target.labels.size() == 2) value = value == static_cast<double>(target.positive) ? 1 : 0;
    data.target(row) = static_cast<float>((value - target.centre) / target.spread);
    data.weight(row) = static_cast<float>(weights[row]);
  }
  return data;
}

}  // namespace

Prepared prepare(const Data& source, const TrainOptions& options, Context& context) {
  const std::unique_ptr<Reader> opened = source.open(options.read, context.pool());
  Reader& reader = *opened;
  const Roles roles = assign_roles(reader, options);
  Table table = read_table(reader, roles, options);
  context.note("data", fmt::format("{}: {}, {}, {}", table.name, count_of(table.rows, "row"),
                                   count_of(table.columns.size(), "column"),
                                   reader.layout().has_header ? "with a header" : "no header"));
  context.warn(table.warnings);
  context.poll();
  if (table.rows == 0) {
    fail(fmt::format("{}: there are no rows{}.", table.name,
                     table.in_memory ? "" : " below the header"));
  }

  std::vector<Warning> warnings;
  FittedTarget fitted = fit_target(reader, table, roles.target, options, warnings);
  context.note("task", fitted.explanation);
  const RowWeights weights(table, roles.weight, source.weights());
  if (const std::size_t dropped = options.plain ? 0 : weights.drop_weightless(fitted))
    context.note("weights", fmt::format("left out {} of weight 0", count_of(dropped, "row")));
  if (!options.plain) read_keys_as_categories(reader, table, roles, context);
  Encoding encoding = choose_columns(reader, table, roles, options.plain, context);
  encoding.missing = options.read.missing;
  const std::vector<std::uint32_t>& rows = fitted.values.rows;
  if (options.plain) {
    fit_plain_inputs(encoding, table, rows, warnings);
  } else {
    fit_embedded_inputs(encoding, table, rows, options.knots.value_or(curve_bins(rows.size())),
                        context.pool());
    note_pooled_levels(encoding, context);
  }
  context.warn(warnings);
  if (encoding.inputs.empty())
    fail(fmt::format("{}: the rows that have a target have no other values.", table.name));
  context.warn(find_leaks(encoding, table, fitted.target.task, fitted.values));

  Dataset data = encode(table, encoding, fitted, weights.in_loss(fitted, options), context);
  context.poll();
  return {table.name, std::move(encoding), std::move(fitted.target), std::move(data)};
}

}  // namespace sprat
