// From keywords to options. Values are parsed as the command's flags are.
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <functional>

#include "../../cli/values.h"
#include "bindings.h"
#include "sprat/names.h"

namespace sprat::python {
namespace {

class Keywords {
 public:
  explicit Keywords(const nb::dict& given) : given_(given) {}

  template <typename T>
  void take(const char* name, T& field) const {
    if (given_.contains(name)) field = nb::cast<T>(given_[name]);
  }
  template <typename T>
  void take(const char* name, std::optional<T>& field) const {
    if (given_.contains(name)) take(name, field.emplace());
  }

  void path(const char* name, std::optional<std::string>& field) const {
    if (given_.contains(name)) field = path_in(given_[name]);
  }

  template <typename Field, typename Parse>
  void parse(const char* name, Field& field, Parse how) const {
    if (!given_.contains(name)) return;
    std::string flag = std::string("--") + name;
    std::ranges::replace(flag, '_', '-');
    field = std::invoke(how, cli::Value{flag, nb::cast<std::string>(given_[name])});
  }

  template <typename Enum>
  void choose(const char* name, std::optional<Enum>& field) const {
    parse(name, field,
          [](const cli::Value& value) { return static_cast<Enum>(value.choice(names_of<Enum>)); });
  }

 private:
  const nb::dict& given_;
};

}  // namespace

TrainOptions as_options(const nb::dict& keywords) {
  const Keywords given(keywords);
  TrainOptions options;

  ReadOptions& read = options.read;
  given.take("header", read.header);
  given.parse("delimiter", read.delimiter, &cli::Value::character);
  given.parse("decimal", read.decimal, &cli::Value::character);
  given.take("encoding", read.encoding);
  given.take("skip_lines", read.skip_lines);
  given.parse("comment", read.comment, &cli::Value::character);
  given.choose("date_order", read.date_order);
  given.take("missing", read.missing);
  given.take("numeric", read.numeric);
  given.take("categorical", read.categorical);
  given.take("dates", read.dates);

  given.take("threads", options.threads);
  given.parse("memory", options.memory, &cli::Value::bytes);
  given.take("device", options.device);

  given.take("target", options.target);
  given.choose("task", options.task);
  given.take("ignore", options.ignore);
  given.take("keep", options.keep);
  given.take("positive", options.positive);
  given.take("weight_column", options.weight_column);
  if (keywords.contains("class_weights")) {
    options.balance_classes = nb::isinstance<nb::str>(keywords["class_weights"]);
    if (!options.balance_classes) given.take("class_weights", options.class_weights);
  }

  given.take("plain", options.plain);
  given.take("hidden", options.hidden);
  given.choose("activation", options.activation);
  given.choose("optimizer", options.optimizer);
  given.take("lr", options.lr);
  given.take("momentum", options.momentum);
  given.take("weight_decay", options.weight_decay);
  given.take("dropout", options.dropout);
  given.choose("schedule", options.schedule);
  given.take("batch_size", options.batch_size);
  given.take("epochs", options.epochs);
  given.take("members", options.members);
  given.path("init", options.init);
  given.take("shuffle", options.shuffle);
  given.take("seed", options.seed);
  given.parse("time_limit", options.time_limit, &cli::Value::seconds);
  given.take("knots", options.knots);
  given.take("waves", options.waves);
  given.take("smoothness", options.smoothness);
  given.take("selection", options.selection);

  given.take("cv", options.cv);
  given.take("group_column", options.group_column);
  given.take("time_column", options.time_column);

  given.path("checkpoint", options.checkpoint);
  given.parse("checkpoint_every", options.checkpoint_every, &cli::Value::interval);
  given.path("resume", options.resume);
  return options;
}

}  // namespace sprat::python
