// The table of options, as Python's keywords.
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "bindings.h"

namespace sprat::python {
namespace {

/// The names of the typed dictionaries in sprat._options.
constexpr std::pair<options::Commands, const char*> groups[] = {
    {options::read_csv, "ReadOptions"},      {options::predict, "Options"},
    {options::evaluate, "EvaluateOptions"},  {options::train, "TrainOptions"},
    {options::tune, "TuneOptions"},          {options::classifier, "ClassifierOptions"},
    {options::regressor, "RegressorOptions"}};

nb::dict describe(const options::Option& option) {
  const std::vector choices(option.field.names.begin(), option.field.names.end());
  const nb::object initial = nb::cast(option.initial());
  const bool is_empty = nb::isinstance<nb::list>(initial) || nb::isinstance<nb::dict>(initial);
  std::string annotation(option.type.annotation);
  if (!choices.empty()) annotation = "Literal" + std::string(nb::repr(nb::cast(choices)).c_str());
  if (option.name == "validation") annotation = "Any";
  if (option.name == "out_of_fold") annotation += " | bool";
  nb::list takers;
  for (const auto& [command, name] : groups) {
    if ((option.commands & command) != 0) takers.append(name);
  }
  nb::dict row;
  row["flag"] = option.flag;
  row["type"] = option.type.name;
  row["annotation"] = nb::isinstance<nb::bool_>(initial) ? annotation : annotation + " | None";
  row["default"] = is_empty ? nb::none() : initial;
  row["choices"] = choices;
  row["groups"] = takers;
  return row;
}

}  // namespace

Language language_in(const nb::dict& keywords) {
  if (!keywords.contains("lang")) return Language::english;
  const auto name = nb::cast<std::string>(keywords["lang"]);
  return static_cast<Language>(options::Value{"--lang", name}.choice(names_of<Language>));
}

options::Arguments as_options(const nb::dict& keywords) {
  const LanguageScope language(language_in(keywords));
  options::Arguments arguments;
  for (const auto& [name, value] : keywords) {
    const auto option = std::ranges::find(options::table(), nb::cast<std::string_view>(name),
                                          &options::Option::name);
    if (option == options::table().end()) continue;  // The caller's own, as `ray_driver` is.
    // Text is parsed as the flag's is.
    auto text = nb::isinstance<nb::str>(value) ? nb::cast<std::string>(value) : path_in(value);
    option->field.set(arguments, text ? option->parse(*text) : nb::cast<options::Setting>(value));
  }
  return arguments;
}

void bind_options(nb::module_& module) {
  module.def("in_language", [](const nb::dict& keywords, const nb::callable& call) {
    const LanguageScope language(language_in(keywords));
    return call();
  });
  module.def("option_table", [] {
    nb::dict rows;
    for (const options::Option& option : options::table()) {
      if (option.in_python) rows[nb::cast(option.name)] = describe(option);
    }
    return rows;
  });
}

}  // namespace sprat::python
