#include "learning_flags.h"

namespace sprat::cli {
namespace {

constexpr const char* validation_heading = "How to judge it";

}  // namespace

void declare_task(const Flags& flags, TrainOptions& options) {
  Flags group = flags.under("What to learn (a column is a name, or a position from 1)");
  group.value("--target", "COLUMN", "The column to predict [the last]", options.target,
              &Value::text);
  group.choice("--task", " [from the target's values]", options.task);
  group.columns("--ignore", "Columns to leave out", options.ignore);
  group.columns("--keep", "Columns to use even if they look like identifiers or free text",
                options.keep);
  group.value("--positive", "LABEL", "Of two labels, the positive one [the later]",
              options.positive, &Value::text);
  group.value("--weight-column", "COLUMN", "Each row's weight in the loss", options.weight_column,
              &Value::text);
  group.option("--class-weights", "LIST", "balanced, or weights as in yes=3,no=1",
               [&](const Value& given) {
                 options.balance_classes = given.text == "balanced";
                 if (!options.balance_classes) options.class_weights = given.weights();
               });
  Flags splits = flags.under(validation_heading);
  splits.value("--group-column", "COLUMN", "Validate on whole groups, such as patients",
               options.group_column, &Value::text);
  splits.value("--time-column", "COLUMN", "Validate on later rows than those that train",
               options.time_column, &Value::text);
}

void declare_network(const Flags& flags, TrainOptions& options) {
  flags.under(validation_heading)
      .value("--cv", "K", "Also cross-validate: score K folds, each with a model of its own",
             options.cv, &Value::whole);
  Flags group = flags.under(
      "How to learn it (chosen from the table; the defaults in brackets are for --plain only)");
  group.value("--members", "N", "Networks whose predictions are averaged [1]", options.members,
              &Value::whole);
  group.flag("--plain", "The textbook network on unscaled numbers, as PyTorch trains it",
             [&] { options.plain = true; });
  group.value("--init", "FILE", "With --plain, start from an nn.Sequential's safetensors file",
              options.init, &Value::text);
  declare_recipe(group, options, true);
}

void declare_recipe(Flags group, TrainOptions& options, bool with_defaults) {
  const auto help = [&](const std::string& text, const char* usual) {
    return with_defaults ? fmt::format("{} [{}]", text, usual) : text;
  };
  group.value("--hidden", "W,W", help("Hidden layers' widths, or none", "64,64"), options.hidden,
              &Value::widths);
  group.choice("--activation", help("", "relu"), options.activation);
  group.choice("--optimizer", help("", "adam"), options.optimizer);
  group.value("--lr", "X", help("Learning rate", "0.001"), options.lr, &Value::number);
  group.choice("--schedule", help("", "constant"), options.schedule);
  group.value("--momentum", "X", help("For sgd", "0"), options.momentum, &Value::number);
  group.value("--weight-decay", "X", help("Pull of the weights towards 0", "0, or 0.01 for adamw"),
              options.weight_decay, &Value::number);
  group.value("--dropout", "X", help("Share of hidden units dropped at each step", "0"),
              options.dropout, &Value::number);
  group.value("--batch-size", "N", help("Rows in a step", "32"), options.batch_size, &Value::whole);
  group.value("--epochs", "N", help("Passes over the rows", "100"), options.epochs, &Value::whole);
  group.value("--knots", "N", "Pieces of each number's curve", options.knots, &Value::whole);
  group.value("--waves", "N", "Cosines in each number's curve; 0 makes it a line", options.waves,
              &Value::whole);
  group.value("--smoothness", "X", "Wave k has the strength 1/k^X", options.smoothness,
              &Value::number);
  group.value("--selection", "X", "How hard whole inputs are pushed to fade out", options.selection,
              &Value::number);
  group.flag("--no-shuffle", "Keep the file's order of rows", [&] { options.shuffle = false; });
}

}  // namespace sprat::cli
