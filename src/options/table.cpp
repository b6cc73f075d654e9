// The table of options: a row for each. A row names the keyword, its type, its field, the commands
// that take it, and its help with the default; `Table::add` and `Option` have the rest.
#include <algorithm>

#include "base/error.h"
#include "options/option.h"
#include "system/files.h"

namespace sprat::options {
namespace {

template <auto parse>
Setting parsed(const Value& value) {
  return as_setting(std::invoke(parse, value));
}

Setting parse_class_weights(const Value& value) {
  return value.text == "balanced" ? Setting(value.text) : value.weights();
}

Setting parse_sizes(const Value& value) {
  Widths sizes;
  for (const std::string& item : value.list()) sizes.push_back(Value{value.flag, item}.whole());
  if (sizes.empty()) value.reject(tr("sizes such as 64,256"));
  return sizes;
}

Setting parse_item(const Value& value) { return std::vector<std::string>{value.text}; }

Setting parse_process_id(const Value& value) {
  if (value.whole() == 0 || value.whole() > UINT32_MAX) value.reject(tr("a process's id"));
  return value.whole();
}

constexpr std::string_view benchmarks[] = {"matmul", "train"};
constexpr std::string_view shells[] = {"bash", "zsh", "fish", "powershell"};

namespace types {
constexpr auto verbatim = parsed<&Value::text>;
constexpr Type boolean = {"switch", "", "bool", nullptr};
constexpr Type whole = {"whole", "N", "int", parsed<&Value::whole>};
constexpr Type number = {"number", "X", "float", parsed<&Value::number>};
constexpr Type bytes = {"amount", "SIZE", "int | str", parsed<&Value::bytes>};
constexpr Type seconds = {"amount", "TIME", "float | str", parsed<&Value::seconds>};
constexpr Type interval = {"amount", "TIME", "float | str", parsed<&Value::interval>};
constexpr Type text = {"text", "NAME", "str", verbatim};  ///< Or an enumerator.
constexpr Type character = {"text", "CHAR", "str", parsed<&Value::character>};
constexpr Type decimal_mark = {"text", "CHAR", "str", parsed<&Value::decimal_mark>};
constexpr Type label = {"label", "LABEL", "Any", verbatim};
constexpr Type column = {"column", "COLUMN", "str | int", verbatim};
constexpr Type columns = {"columns", "A,B", "Columns", parsed<&Value::list>};
constexpr Type cells = {"cells", "A,B", "Missing", parsed<&Value::list>};
constexpr Type widths = {"widths", "W,W", "int | Iterable[int]", parsed<&Value::widths>};
constexpr Type weights = {"weights", "LIST", "ClassWeights", parse_class_weights};
constexpr Type sizes = {"widths", "N,N", "", parse_sizes};
constexpr Type process_id = {"whole", "N", "", parse_process_id};
constexpr Type tables = {"paths", "FILE", "", parse_item};
constexpr Type folder = {"path", "DIR", "Path", verbatim};
constexpr Type output_file(FileKind kind) {
  return {"path", "FILE", "Path", verbatim, Access::writes, kind};
}
constexpr Type input_file = {"existing_path", "FILE", "Path", verbatim, Access::reads};
constexpr Type input_file_if_any = {"path", "FILE", "Path", verbatim, Access::reads};
constexpr Type input_files = {"existing_paths", "FILE FILE", "", parse_item, Access::reads};
}  // namespace types

constexpr Bounds not_negative;
constexpr Bounds above_zero = {.open_below = true};
constexpr Bounds fraction = {.most = 1, .open_above = true};

constexpr Commands estimators = classifier | regressor;
constexpr Commands learners = train | tune | estimators;
constexpr Commands readers = train | tune | predict | evaluate | inspect | read_csv;

void check_hidden(const Arguments& given) {
  if (given.hidden->size() > 1000) fail_usage(tr("--hidden may list at most 1,000 layers."));
  if (!given.plain && given.hidden->empty())
    fail_usage(tr("the default recipe needs a hidden layer."),
               tr("For a linear model, add --plain."));
}

void check_momentum(const Arguments& given) {
  if (given.optimizer != Optimizer::sgd)
    fail_usage(tr("--momentum is for SGD."), tr("Add --optimizer sgd."));
}

void check_embedding(const Arguments& given) {
  if (!given.plain) return;
  fail_usage(
      tr("--knots, --waves, --smoothness, --selection and --sparse-lr shape the default recipe's "
         "inputs."),
      tr("Leave them out, or leave out --plain."));
}

void check_not_plain(const Arguments& given) {
  if (!given.plain) return;
  fail_usage(tr("{} is for the default recipe.", given.effort ? "--effort" : "--text"),
             tr("Leave it out, or leave out --plain."));
}

void check_holds_out(const Arguments& given) {
  if (!given.plain) return;
  fail_usage(tr("--plain keeps its last weights, so {} does not apply.",
                given.metric ? "--metric" : "--validation"),
             tr("Leave it out, or leave out --plain."));
}

void check_init(const Arguments& given) {
  if (!given.plain)
    fail_usage(tr("--init gives the weights of a textbook network."), tr("Add --plain."));
  if ((given.cv || given.out_of_fold) && system::is_stream(*given.init))
    fail_usage(tr("with --cv, --init must name a file, since each fold reads it again."));
}

void check_split(const Arguments& given) {
  if (!given.plain || given.cv || given.out_of_fold) return;
  fail_usage(tr("--plain holds no rows out, so {} does not apply.",
                given.group_column ? "--group-column" : "--time-column"),
             tr("Add --cv K."));
}

void check_checkpoints(const Arguments& given) {
  if (given.checkpoint_every && !given.checkpoint)
    fail_usage(tr("--checkpoint-every needs a file to write to."), tr("Add --checkpoint FILE."));
  if (given.checkpoint && system::is_stream(*given.checkpoint))
    fail_usage(tr("--checkpoint must name a file, since each save replaces the last."));
  if (given.resume && (given.resume->empty() || system::is_stream(*given.resume)))
    fail_usage(tr("--resume must name a file."));
}

void check_class_weights(const Arguments& given) {
  if (given.balance_classes && !given.class_weights.empty())
    fail_usage(tr("--class-weights is either \"balanced\" or a list, not both."));
}

void check_sample(const Arguments& given) {
  if (given.assess.sample < 2)
    fail_usage(tr("--sample must be at least 2 rows, not {}.", given.assess.sample));
}

/// One option, in two fields.
Field<Arguments> class_weights() {
  return {[](const Arguments& from) -> Setting {
            if (from.balance_classes && from.class_weights.empty()) return std::string("balanced");
            return from.class_weights;
          },
          [](Arguments& to, const Setting& setting) {
            to.balance_classes = std::holds_alternative<std::string>(setting);
            if (!to.balance_classes) assign(to.class_weights, setting);
          }};
}

/// The file, and whether there is one.
Field<Arguments> out_of_fold() {
  return {[](const Arguments& from) { return as_setting(from.out_of_fold_file); },
          [](Arguments& to, const Setting& setting) {
            assign(to.out_of_fold_file, setting);
            to.out_of_fold = true;
          }};
}

struct Table {
  std::string_view heading;
  bool in_python = false;
  std::vector<Option> rows;

  /// `more` may have Bounds, a Check, an OnResume, a member of Recipe and a placeholder.
  Option& add(std::string_view name, Type type, Field<Arguments> field, Commands commands,
              Help help, auto... more) {
    Option& row =
        rows.emplace_back(Option{name, type, std::move(field), commands, help, heading, in_python});
    row.flag = (name[0] < 'a' ? "" : "--") + std::string(name);  // An argument is in capitals.
    std::ranges::replace(row.flag, '_', '-');
    (apply(row, more), ...);
    return row;
  }

  static void apply(Option& row, const char* placeholder) { row.type.placeholder = placeholder; }
  static void apply(Option& row, Bounds bounds) { row.bounds = bounds; }
  static void apply(Option& row, Option::Check check) { row.check = check; }
  static void apply(Option& row, OnResume rule) { row.on_resume = rule; }
  static void apply(Option& row, Field<Recipe> field) { row.recipe = std::move(field); }
};

std::vector<Option> make_table() {
  using namespace types;
  using enum OnResume;
  using A = Arguments;
  Table t;

  t.heading = "Options";
  t.add("MODEL", text, &A::model, predict | evaluate | export_model,
        {"A file from `sprat train` or `sprat tune`"});
  t.add("DATA", tables, &A::data, readers,
        {"A table: files, or a folder of parts; - is standard input"})
      .helps = {{evaluate, {"A table with the target column; - is standard input"}},
                {inspect, {"A table or a model; - is a table on standard input"}}};
  t.add("BENCHMARK", text, &A::benchmark, bench,
        {"matmul (products of square matrices) or train (training steps)"})
      .field.names = benchmarks;
  t.add("SHELL", text, &A::shell, completion, {}).field.names = shells;
  Option& output = t.add("output", text, &A::output, train | tune | predict,
                         {"Where to save the model", "model.sprat"}, "FILE");
  output.letter = "-o";
  output.helps = {
      {predict, {"Where to write: .csv, .parquet, .arrow, .xlsx or .jsonl", "standard output"}}};
  Option& with = t.add("with_", columns, &PredictOptions::with, predict | train,
                       {"Columns of the input to write first, as they are spelt", "none"});
  with.flag = "--with";
  with.helps = {{train, {"Columns of the input to write first in --out-of-fold", "none"}}};
  t.add("raw_labels", boolean, &A::raw_labels, predict,
        {"Do not escape labels and cells that a spreadsheet would run as formulas"});
  t.add("preview", whole, &A::preview, inspect, {"Show the raw cells of the first N rows", "0"});
  t.add("onnx", output_file(FileKind::onnx), &A::onnx, export_model,
        {"Where to write the ONNX graph; - is standard output", "required"});
  t.add("quick", boolean, &A::quick, bench, {"Fewer sizes and samples: a few seconds"});
  t.add("sizes", sizes, &A::sizes, bench, {"Matrices' sides or layers' widths", "powers of two"});
  t.add("pid", process_id, &A::pid, doctor, {"Watch a process that is running already", "none"});
  t.add("replay", input_file, &A::replay, doctor, {"Explain a saved run", "none"}, "FILE.json");
  t.add("compare", input_files, &A::compare, doctor,
        {"Say whether a cure worked, from two saved runs", "none"}, "BEFORE AFTER");
  t.add("try_workers", boolean, &A::try_workers, doctor,
        {"Measure counts of loader workers, and end before training"});
  t.add("apply", boolean, &A::apply, doctor, {"Run with the best loader, and on sprat's engine"});
  t.add("save", output_file(FileKind::recording), &A::save, doctor,
        {"Write the findings and the recording", "none"}, "FILE.json");

  t.in_python = true;
  t.heading = "The search";
  t.add("trials", whole, &A::trials, tune,
        {"Try this many settings", "as many as --time-limit allows"}, Bounds{1, most_trials});
  t.add("ray_address", text, &A::ray_address, tune,
        {"Train on the Ray cluster there: HOST:PORT, ray://... or auto", "none"}, "ADDRESS")
      .flag = "--ray";

  t.heading = "What to learn (a column is a name, or a position from 1)";
  t.add("target", column, &A::target, train | tune,
        {"The column to predict", "one named like label, or the last"}, same_effect);
  t.add("task", text, &A::task, train | tune, {"", "from the target's values"}, same_effect);
  t.add("ignore", columns, &A::ignore, learners, {"Columns to leave out", "none"}, same_effect);
  t.add("keep", columns, &A::keep, learners,
        {"Columns to use even if they look like identifiers or seem useless", "none"}, same_effect);
  t.add("positive", label, &A::positive, train | tune | classifier,
        {"Of two labels, the positive one", "the later"}, same_effect);
  t.add("weight_column", column, &A::weight_column, train | tune,
        {"Each row's weight in the loss", "none"}, same_effect);
  t.add("class_weights", weights, class_weights(), train | tune | classifier,
        {"balanced, or weights as in yes=3,no=1", "1 each"}, not_negative, check_class_weights,
        same_effect);

  t.add("loss", text, &A::loss, train | tune | regressor,
        {"auto, squared, absolute, huber, log, poisson, gamma, tweedie or quantile:0.9", "auto"},
        same_effect)
      .suggestions = "auto squared absolute huber log poisson gamma tweedie quantile:0.9";
  t.add("exposure", column, &A::exposure, train | tune | regressor,
        {"For poisson and tweedie: predictions are in proportion to it", "none"}, same_effect);

  t.heading = "How to learn it";
  t.add("effort", text, &A::effort, train | estimators, {"", "normal"}, check_not_plain,
        same_effect)
      .not_for_tune = "A search takes as long as --time-limit allows.";
  constexpr std::string_view varies_recipe = "A search varies the default recipe.";
  t.add("members", whole, &A::members, learners | bench,
        {"Networks whose predictions are averaged", "2 to 10, by the table", "1"}, Bounds{1, 65536},
        same_effect)
      .helps = {{tune, {"The most networks in the model", "64"}},
                {bench, {"For train: networks that are trained side by side", "1"}}};
  t.add("plain", boolean, &A::plain, train | estimators,
        {"The textbook network on unscaled numbers, as PyTorch trains it"}, same_effect)
      .not_for_tune = varies_recipe;
  t.add("init", input_file, &A::init, train | estimators,
        {"With --plain, start from an nn.Sequential's safetensors file", "random weights"},
        check_init, same_value)
      .not_for_tune = varies_recipe;
  t.add("hidden", widths, &A::hidden, learners,
        {"Hidden layers' widths, or none", "64,64 to 256,256, by the table's size", "64,64"},
        Bounds{1, 1 << 24}, check_hidden, same_effect, &Recipe::hidden);
  t.add("activation", text, &A::activation, learners, {"", "silu", "relu"}, same_effect,
        &Recipe::activation);
  t.add("optimizer", text, &A::optimizer, learners, {"", "adamw", "adam"}, same_effect,
        &Recipe::optimizer);
  t.add("schedule", text, &A::schedule, learners, {"", "cosine", "constant"}, same_effect,
        &Recipe::schedule);
  t.add("lr", number, &A::lr, learners,
        {"Learning rate", "0.07 to 0.14/sqrt(the last width)", "0.001"}, above_zero, same_effect,
        &Recipe::lr);
  t.add("weight_decay", number, &A::weight_decay, learners,
        {"Pull of the weights towards 0", "by the rows for adamw, else 0", "0.01 for adamw"},
        not_negative, same_effect, &Recipe::weight_decay);
  t.add("dropout", number, &A::dropout, learners,
        {"Share of hidden units dropped at each step", "0.01 to 0.3, by the table", "0"}, fraction,
        same_effect, &Recipe::dropout);
  t.add("batch_size", whole, &A::batch_size, learners | bench,
        {"Rows in a step", "by the rows, from 32 to 2,048", "32"}, Bounds{1, 0x1p40}, same_effect,
        &Recipe::batch_size)
      .helps = {{bench, {"For train: rows in a step", "256"}}};
  t.add("epochs", whole, &A::epochs, learners,
        {"Passes over the rows", "by the table, and fewer if the score stalls", "100"},
        Bounds{1, 1e9}, same_effect, &Recipe::epochs);
  t.add("knots", whole, &A::knots, learners,
        {"Pieces of each number's curve", "sqrt(rows)/2, from 8 to 64"}, Bounds{1, 1024},
        check_embedding, same_effect, &Recipe::knots)
      .helps = {{tune, {"Pieces of each number's curve", "twice train's"}}};
  t.add("waves", whole, &A::waves, learners,
        {"Cosines in each number's curve; 0 makes it a line", "sqrt(rows)/5, from 12 to 32"},
        Bounds{0, 1024}, check_embedding, same_effect, &Recipe::waves);
  t.add("smoothness", number, &A::smoothness, learners,
        {"Wave k has the strength 1/k^X", "0.9 to 1.4"}, not_negative, check_embedding, same_effect,
        &Recipe::smoothness);
  t.add("selection", number, &A::selection, learners,
        {"How hard whole inputs are pushed to fade out", "0, or up to 3 for a wide table"},
        not_negative, check_embedding, same_effect, &Recipe::selection);
  t.add("sparse_lr", number, &A::sparse_lr, learners,
        {"Multiplies the rate of text, crosses and large categories", "1"}, above_zero,
        check_embedding, same_effect, &Recipe::sparse_lr);
  t.add("momentum", number, &A::momentum, learners, {"For sgd", "0"}, fraction, check_momentum,
        same_effect, &Recipe::momentum)
      .in_recipe = [](const Recipe& recipe) { return recipe.optimizer == Optimizer::sgd; };
  t.add("shuffle", boolean, &A::shuffle, learners, {}, same_effect, &Recipe::shuffle).negation =
      "Keep the file's order of rows";
  t.add("precision", text, &A::precision, learners,
        {"float32, or bf16 for faster products in wide layers, on a CPU that has it", "float32"},
        &Recipe::precision)
      .in_recipe = [](const Recipe& recipe) { return recipe.precision != Precision::float32; };

  t.heading = "How to judge it";
  t.add("metric", text, &A::metric, learners,
        {"What stopping, the threshold and tune aim at: log_loss, auc, average_precision, f1, "
         "accuracy, rmse, mae or rmsle",
         "the loss"},
        check_holds_out, same_value, "NAME");
  t.add("validation", input_file, &A::validation, train | tune,
        {"Rows to stop and score on, in place of folds", "none"}, check_holds_out, same_effect);
  t.add("out_of_fold", output_file(FileKind::predictions), out_of_fold(), train | estimators,
        {"Write each row's prediction from --cv, which is then 5", "none"})
      .not_for_tune = "Give the best settings to `sprat train`.";
  t.add("group_column", column, &A::group_column, learners,
        {"Validate on whole groups, such as patients", "none"}, check_split, same_effect);
  t.add("time_column", column, &A::time_column, learners,
        {"Validate on later rows than those that train", "none"}, check_split, same_effect);
  t.add("cv", whole, &A::cv, train | estimators,
        {"Also cross-validate: score K folds, each with a model of its own", "none"},
        Bounds{2, 1000}, "K")
      .not_for_tune = "A search sets rows aside for its score.";

  t.heading = "Deciding and explaining";
  t.add("threshold", number, &A::threshold, train | tune | classifier | predict | evaluate,
        {"Predict the positive label from this probability on", "by --metric, or else 0.5"},
        Bounds{0, 1}, "P")
      .helps = {
      {predict | evaluate, {"Predict the positive label from this probability on", "the model's"}}};
  t.add("interval", number, &PredictOptions::interval, predict | evaluate,
        {"Add lower and upper, which hold this share of true values", "none"},
        Bounds{0, 1, true, true}, "P")
      .helps = {{evaluate, {"Measure how many true values such intervals hold", "none"}}};
  t.add("explain", boolean, &PredictOptions::explain, predict | evaluate,
        {"Add base, and each column's contribution to the prediction"})
      .helps = {{evaluate, {"List the columns by how much they add to the predictions"}}};

  t.heading = "Beyond the scores";
  t.add("importance", boolean, &AssessOptions::importance, evaluate,
        {"Measure what is lost when each column is shuffled"});
  t.add("repeats", whole, &AssessOptions::repeats, evaluate, {"Shuffles of each column", "5"},
        Bounds{1, 10000});
  t.add("sample", whole, &AssessOptions::sample, evaluate,
        {"Shuffle among at most this many rows", "10000"}, check_sample);

  t.heading = "Reports";
  t.add("log_steps", output_file(FileKind::step_log), &A::log_steps, train | estimators,
        {"Write \"epoch step loss\" for each step; - is standard output", "none"});
  t.add("tensorboard", folder, &A::tensorboard, train | estimators | bench | doctor,
        {"Write events for TensorBoard there, as the work goes on", "none"})
      .helps = {{doctor, {"Write the timelines for TensorBoard", "none"}}};
  t.add("report", output_file(FileKind::page), &A::report, learners | evaluate | bench | doctor,
        {"Write one offline page with plots", "none"}, "FILE.html")
      .helps = {{tune, {"Write one offline page with the leaderboard and plots", "none"}},
                {evaluate, {"Write one offline page with plots of the errors", "none"}},
                {doctor, {"Write a page with the hottest lines and timelines", "none"}}};

  t.heading = "Checkpoints (to survive a kill, give one file to both --checkpoint and --resume)";
  t.add("checkpoint", output_file(FileKind::checkpoint), &A::checkpoint, train | estimators,
        {"Keep saving the run's state here", "none"}, check_checkpoints)
      .not_for_tune = "Ctrl-C keeps the best so far.";
  t.add("checkpoint_every", interval, &A::checkpoint_every, train | estimators,
        {"Between saves; 0 is every step", "1s, or longer if that costs over 2%"}, not_negative,
        check_checkpoints);
  t.add("resume", input_file_if_any, &A::resume, train | estimators,
        {"Go on from a checkpoint, given the same data and flags", "none"}, check_checkpoints)
      .not_for_tune = "A search cannot be resumed.";

  t.heading = "Reading";
  using R = ReadOptions;
  t.add("header", boolean, &R::header, readers, {"The first row names the columns", "detected"})
      .negation = "The first row is data";
  t.add("delimiter", character, &R::delimiter, readers,
        {"Between cells: a character, tab, or space for runs of spaces", "detected"});
  t.add("decimal", decimal_mark, &R::decimal, readers | estimators,
        {"The decimal mark: . or ,", "detected"});
  t.add("encoding", text, &R::encoding, readers,
        {"utf-8, utf-16, gb18030, windows-1252, or any that the system knows", "detected"})
      .suggestions = "utf-8 utf-16 gb18030 windows-1252";
  t.add("skip_lines", whole, &R::skip_lines, readers, {"Lines above the table", "detected"});
  t.add("comment", character, &R::comment, readers,
        {"Skip lines that start with this", "detected"});
  t.add("sheet", column, &R::sheet, readers,
        {"The sheet of a workbook, by name or position", "the first"}, "NAME");
  t.add("keep_totals", boolean, &R::keep_totals, (readers & ~predict) | estimators,
        {"Rows that add up other rows are data too"});
  t.add("date_order", text, &R::date_order, readers | estimators, {"", "detected"});
  t.add("missing", cells, &R::missing, readers | estimators,
        {"Spellings of a missing value", "NA, null, ? and so on"})
      .helps = {{predict | evaluate, {"Spellings of a missing value", "as in training"}}};
  t.add("numeric", columns, &R::numeric, readers | estimators,
        {"Columns to read as numbers", "detected"});
  t.add("categorical", columns, &R::categorical, readers | estimators,
        {"Columns to read as categories", "detected"});
  t.add("dates", columns, &R::dates, readers | estimators,
        {"Columns to read as dates or times", "detected"});
  t.add("text", columns, &R::text, readers | estimators,
        {"Columns to read as free text", "detected"}, check_not_plain);

  t.heading = running_heading;
  t.add("threads", whole, &A::threads, readers | bench,
        {"Use at most this many", "the cores available"});
  t.add("memory", bytes, &A::memory, learners | predict | evaluate | inspect | bench,
        {"Use at most this much, as in 512M, and stream the rest", "half of what is free"})
      .helps = {{bench, {"Stop at the sizes that need more, as in 512M", "what is free"}},
                {predict | evaluate,
                 {"Use at most this much, as in 512M, and stream the rest",
                  "256M, or half of what is free"}}};
  Option& device = t.add("device", text, &A::device, learners | predict | evaluate | bench,
                         {"auto, cpu, gpu, cuda[:N] or opencl[:N]", "auto"});
  device.helps = {{bench, {"auto, cpu, gpu, cuda[:N] or opencl[:N]; auto times them all", "auto"}}};
  device.suggestions = "auto cpu gpu cuda opencl";
  t.add("seed", whole, &A::seed, train | tune | evaluate | bench, {"For random choices", "0"},
        same_effect)
      .helps = {{evaluate, {"For the shuffles and samples", "0"}}};
  t.add("time_limit", seconds, &A::time_limit, learners | bench | doctor,
        {"Shorten the work to fit, as in 30s or 5m", "none"}, above_zero)
      .helps = {{tune, {"For everything, as in 30s or 5m", "60s, or none with --trials"}},
                {doctor, {"Report after this long, as in 30s; it ends a COMMAND", "none"}}};
  constexpr Commands all = completion - 1;
  t.add("lang", text, &A::lang, all | read_csv | estimators, {"English or Chinese", "the locale's"},
        "en|zh");
  t.in_python = false;
  t.add("json", boolean, &A::json, all, {"Print the result as one JSON object"}).helps = {
      {doctor, {"Print what --save writes; COMMAND's output goes to standard error"}}};
  Option& quiet = t.add("quiet", boolean, &A::quiet, all, {"Show no notes and no progress bar"});
  quiet.letter = "-q";
  quiet.helps = {{doctor, {"Show no report on standard error"}}};
  return std::move(t.rows);
}

}  // namespace

const std::vector<Option>& table() {
  static const std::vector<Option> rows = make_table();
  return rows;
}

}  // namespace sprat::options
