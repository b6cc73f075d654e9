#include "options/validate.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "system/files.h"

namespace sprat::options {
namespace {

void check_count(const std::optional<std::size_t>& value, std::string_view flag, std::size_t most) {
  if (value && (*value < 1 || *value > most)) {
    fail_usage(
        fmt::format("{} must be from 1 to {}, not {}.", flag, grouped(most), grouped(*value)));
  }
}

// These are written so that NaN fails too.

void check_fraction(const std::optional<double>& value, std::string_view flag) {
  if (value && !(*value >= 0 && *value < 1))
    fail_usage(fmt::format("{} must be at least 0 and below 1, not {}.", flag, *value));
}

void check_amount(const std::optional<double>& value, std::string_view flag, bool may_be_zero) {
  if (value && !((*value > 0 || (may_be_zero && *value == 0)) && *value <= 1e30)) {
    fail_usage(fmt::format("{} must be {} and at most 1e30, not {}.", flag,
                           may_be_zero ? "at least 0" : "above 0", *value));
  }
}

void check_checkpoints(const TrainOptions& options) {
  check_amount(options.checkpoint_every, "--checkpoint-every", true);
  if (options.checkpoint_every && !options.checkpoint)
    fail_usage("--checkpoint-every needs a file to write to.", "Add --checkpoint FILE.");
  if (options.checkpoint && system::is_stream(*options.checkpoint))
    fail_usage("--checkpoint must name a file, since each save replaces the last.");
  if (options.resume && (options.resume->empty() || system::is_stream(*options.resume)))
    fail_usage("--resume must name a file.");
}

}  // namespace

void validate(const TrainOptions& options) {
  if (options.hidden) {
    if (options.hidden->size() > 1000) fail_usage("--hidden may list at most 1,000 layers.");
    for (const std::size_t width : *options.hidden)
      check_count(width, "each width in --hidden", std::size_t{1} << 24);
  }
  check_count(options.batch_size, "--batch-size", std::size_t{1} << 40);
  check_count(options.epochs, "--epochs", 1'000'000'000);
  check_count(options.members, "--members", 65536);
  check_count(options.knots, "--knots", 1024);
  if (options.waves > 1024U)
    fail_usage(fmt::format("--waves must be at most 1,024, not {}.", grouped(*options.waves)));
  check_amount(options.smoothness, "--smoothness", true);
  check_amount(options.selection, "--selection", true);
  check_amount(options.lr, "--lr", false);
  check_amount(options.weight_decay, "--weight-decay", true);
  check_amount(options.time_limit, "--time-limit", false);
  check_fraction(options.momentum, "--momentum");
  check_fraction(options.dropout, "--dropout");
  for (const auto& [label, weight] : options.class_weights)
    check_amount(weight, "each weight in --class-weights", true);

  if (options.momentum && options.optimizer != Optimizer::sgd)
    fail_usage("--momentum is for SGD.", "Add --optimizer sgd.");
  if (!options.plain && options.hidden && options.hidden->empty()) {
    fail_usage("the default recipe needs a hidden layer.", "For a linear model, add --plain.");
  }
  if (options.plain &&
      (options.knots || options.waves || options.smoothness || options.selection)) {
    fail_usage("--knots, --waves, --smoothness and --selection shape the default recipe's inputs.",
               "Leave them out, or leave out --plain.");
  }
  if (options.init && !options.plain)
    fail_usage("--init gives the weights of a textbook network.", "Add --plain.");
  if (options.cv && (*options.cv < 2 || *options.cv > 1000))
    fail_usage(fmt::format("--cv must be from 2 to 1,000, not {}.", grouped(*options.cv)));
  if (options.cv && options.init && system::is_stream(*options.init))
    fail_usage("with --cv, --init must name a file, since each fold reads it again.");
  if (options.plain && !options.cv && (options.group_column || options.time_column)) {
    fail_usage(fmt::format("--plain holds no rows out, so {} does not apply.",
                           options.group_column ? "--group-column" : "--time-column"),
               "Add --cv K.");
  }
  check_checkpoints(options);
  if (options.balance_classes && !options.class_weights.empty()) {
    fail_usage("--class-weights is either \"balanced\" or a list, not both.");
  }
}

}  // namespace sprat::options
