#include "table/naming.h"

#include <algorithm>

#include "table/spelling.h"
#include "table/values.h"

namespace sprat::table {
namespace {

std::vector<std::string> latin_words_of(std::string_view name) {
  std::vector<std::string> words = words_of(name);
  std::erase_if(words,
                [](const std::string& word) { return std::ranges::none_of(word, is_letter); });
  return words;
}

bool has_word(std::string_view name, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words_of(name),
                             [&](const std::string& word) { return is_among(word, words); });
}

enum class TargetName {
  no,
  rival,    ///< It is often the target, but is too often an input to be taken for it.
  perhaps,  ///< A passenger has a class too.
  if_last,  ///< It would be no surprise as an input, but there it settles the matter.
  yes,
};

TargetName target_name(std::span<const std::string> names, std::size_t column) {
  const bool last = column + 1 == names.size();
  std::string name = folded(names[column]);
  std::erase_if(name, [](char c) { return c == ' ' || c == '_' || c == '-' || c == '.'; });
  if (name == "y") {  // It may be a coordinate.
    const auto has = [](std::span<const std::string> some, std::string_view letter) {
      return std::ranges::any_of(some, [&](const auto& own) { return lower_case(own) == letter; });
    };
    if (has(names.first(column), "x")) return last ? TargetName::if_last : TargetName::no;
    if (has(names.subspan(column), "x") && names.size() > 2) return TargetName::perhaps;
  }
  if (is_among(name, {"y", "label", "labels", "target", "outcome", "classlabel", "targetclass",
                      "targetlabel", "targetvariable", "targetvalue", "ytrue", "标签", "目标"}))
    return TargetName::yes;
  if (is_among(name, {"class", "response", "output"}))
    return last ? TargetName::yes : TargetName::perhaps;
  const bool usual = has_word(names[column], {"label", "target", "outcome", "class", "result",
                                              "survived", "churn", "fraud", "diagnosis", "price"});
  if (last) return usual ? TargetName::if_last : TargetName::no;
  const bool rival = is_among(name, {"survived", "churn", "churned", "fraud", "isfraud",
                                     "diagnosis", "labelid", "targetflag"});
  return rival ? TargetName::rival : TargetName::no;
}

/// "pixel783" after "pixel782".
bool ends_a_series(std::span<const std::string> names) {
  const std::string& last = names.back();
  return !last.empty() && is_digit(last.back()) &&
         words_of(last) == words_of(names[names.size() - 2]);
}

}  // namespace

Naming naming_of(std::string_view name) {
  if (name == "#" || name.ends_with("编号") || name.ends_with("序号")) return Naming::identifier;
  const std::vector<std::string> words = latin_words_of(name);
  if (words.empty()) return Naming::plain;
  const std::string& last = words.back();
  const bool number = is_among(last, {"number", "num", "no", "nr", "code"});
  const std::string& subject = words[words.size() - (number && words.size() > 1 ? 2 : 1)];
  if (words[0] == "id" || is_among(last, {"id", "uid", "uuid", "guid", "key", "idx"}) ||
      is_among(last, {"userid", "customerid", "rowid", "rownames", "unnamed"}) ||
      (words.size() == 1 && is_among(last, {"index", "row"})) ||
      (number && is_among(subject, {"row", "serial", "order", "account", "customer", "invoice",
                                    "phone", "ticket", "record", "case", "sample", "policy"}))) {
    return Naming::identifier;
  }
  return number ? Naming::numbering : Naming::plain;
}

bool names_key(std::string_view name) {
  const std::vector<std::string> words = latin_words_of(name);
  return naming_of(name) == Naming::identifier &&
         (words.empty() || !is_among(words.back(), {"index", "row"}));
}

bool names_setting(std::string_view name) {
  if (naming_of(name) == Naming::identifier) return false;
  const std::vector<std::string> words = words_of(name);
  if (words.size() > 2 && words[1] == "of" && names_count(name)) return true;  // "No. of layers"
  return has_word(name, {"dose",   "dosage", "concentration", "temperature", "temp",    "pressure",
                         "speed",  "depth",  "distance",      "angle",       "voltage", "age",
                         "time",   "second", "seconds",       "minute",      "minutes", "hour",
                         "hours",  "day",    "days",          "week",        "weeks",   "month",
                         "months", "year",   "years",         "quarter",     "period",  "cycle",
                         "cycles", "剂量",   "天数",          "年份",        "年龄",    "温度"});
}

bool names_position(std::string_view name) {
  return has_word(name,
                  {"n",     "i",      "no",       "nr",     "sno",         "sn",    "sl",  "seq",
                   "line",  "obs",    "sequence", "rank",   "serial",      "rowno", "row", "rec",
                   "entry", "record", "counter",  "rownum", "observation", "index"});
}

bool names_count(std::string_view name) {
  const std::vector<std::string> words = words_of(name);
  return (words.size() > 1 && is_among(words[0], {"n", "num", "number", "no", "nb", "total"})) ||
         name.ends_with("数量") || name.ends_with("次数") || name.ends_with("人数") ||
         has_word(name,
                  {"count",     "counts",    "cnt",      "qty",        "quantity", "units",
                   "visits",    "claims",    "children", "kids",       "goals",    "accidents",
                   "defects",   "purchases", "orders",   "calls",      "rooms",    "bedrooms",
                   "incidents", "failures",  "errors",   "complaints", "items",    "anzahl"});
}

bool names_classes(std::string_view name) {
  return has_word(name,
                  {"class",    "label",   "target",  "category", "type",  "kind",      "group",
                   "code",     "cluster", "segment", "status",   "stage", "grade",     "level",
                   "severity", "rating",  "stars",   "quality",  "digit", "diagnosis", "id"});
}

TargetGuess guess_target(std::span<const std::string> names) {
  const std::size_t last = names.size() - 1;
  const TargetName of_last = target_name(names, last);
  if (of_last == TargetName::yes) return {{last}};
  std::vector<std::size_t> sure;
  std::vector<std::size_t> possible;
  std::vector<std::size_t> rivals;
  for (std::size_t column = 0; column < last; ++column) {
    const TargetName name = target_name(names, column);
    if (name == TargetName::yes) sure.push_back(column);
    if (name == TargetName::perhaps) possible.push_back(column);
    if (name == TargetName::rival) rivals.push_back(column);
  }
  if (!sure.empty()) return {sure, std::vector(of_last == TargetName::if_last ? 1 : 0, last)};
  if (of_last == TargetName::if_last) return {{last}};
  if (possible.empty()) return {{last}, rivals};
  if (names[last].empty() || ends_a_series(names)) return {possible};
  // Many tables put the target first, after any identifier.
  const bool leads = std::ranges::all_of(names.first(possible[0]), [](const std::string& name) {
    return name.empty() || naming_of(name) == Naming::identifier;
  });
  return leads ? TargetGuess{{possible[0]}, {last}} : TargetGuess{{last}, possible};
}

}  // namespace sprat::table
