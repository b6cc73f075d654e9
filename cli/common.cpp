#include "common.h"

namespace sprat::cli {

void Common::declare_reading(const Flags& flags) {
  ReadOptions& read = options.read;
  Flags group = flags.under("Reading (detected unless given)");
  group.flag("--header", "The first row names the columns", [&] { read.header = true; });
  group.flag("--no-header", "The first row is data", [&] { read.header = false; });
  group.exclusive("--header", "--no-header");
  group.value("--delimiter", "CHAR", "Between cells: a character, tab, or space for runs of spaces",
              read.delimiter, &Value::character);
  group.option("--decimal", "CHAR", "The decimal mark: . or ,", [&](const Value& given) {
    const char mark = given.character();
    if (mark != '.' && mark != ',') given.reject("a point or a comma");
    read.decimal = mark;
  });
  group.value("--encoding", "NAME",
              "utf-8, utf-16, gb18030, windows-1252, or any that the system knows", read.encoding,
              &Value::text);
  group.value("--skip-lines", "N", "Lines above the table", read.skip_lines, &Value::whole);
  group.value("--comment", "CHAR", "Skip lines that start with this", read.comment,
              &Value::character);
  group.choice("--date-order", "", read.date_order);
  group.value("--missing", "A,B", "Spellings of a missing value, in place of NA, null, ? and so on",
              read.missing, &Value::list);
  group.columns("--numeric", "Columns to read as numbers", read.numeric);
  group.columns("--categorical", "Columns to read as categories", read.categorical);
  group.columns("--dates", "Columns to read as dates or times", read.dates);
}

void Common::declare_running(const Flags& flags, const RunningHelp& help) {
  Flags group = flags.under("Running");
  group.flag("--json", "Print the result as one JSON object", [&] { json = true; });
  group.flag("-q,--quiet", "Show no notes and no progress bar", [&] { quiet = true; });
  declare_resources(group, options, help);
  (help.time_limit.empty() ? group.hidden() : group)
      .value("--time-limit", "TIME", help.time_limit, options.time_limit, &Value::seconds);
}

void declare_resources(const Flags& flags, TrainOptions& options, const RunningHelp& help) {
  const auto under = [&](const std::string& text) { return text.empty() ? flags.hidden() : flags; };
  under(help.threads).value("--threads", "N", help.threads, options.threads, &Value::whole);
  under(help.memory).value("--memory", "SIZE", help.memory, options.memory, &Value::bytes);
  under(help.device).value("--device", "NAME", help.device, options.device, &Value::text);
  under(help.seed).value("--seed", "N", help.seed, options.seed, &Value::whole);
}

}  // namespace sprat::cli
