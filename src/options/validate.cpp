#include "options/validate.h"

#include "base/error.h"
#include "base/text.h"
#include "options/option.h"

namespace sprat::options {
namespace {

void check_number(double value, const std::string& what, const Bounds& bounds) {
  // NaN fails too.
  if ((bounds.open_below ? value > bounds.least : value >= bounds.least) &&
      (bounds.open_above ? value < bounds.most : value <= bounds.most))
    return;
  const std::string from =
      bounds.open_below ? tr("above {}", bounds.least) : tr("at least {}", bounds.least);
  std::string allowed = bounds.open_above ? tr("{} and below {}", from, bounds.most)
                                          : tr("{} and at most {}", from, bounds.most);
  std::erase(allowed, '+');  // Of an exponent.
  fail_usage(tr("{} must be {}, not {}.", what, allowed, value));
}

void check_bounds(const Setting& setting, const std::string& flag, const Bounds& bounds) {
  const auto least = static_cast<std::uint64_t>(bounds.least);
  const auto most = static_cast<std::uint64_t>(std::min(bounds.most, 0x1p63));
  if (const auto* count = std::get_if<std::uint64_t>(&setting))
    check_whole(*count, flag, least, most);
  if (const auto* amount = std::get_if<double>(&setting)) check_number(*amount, flag, bounds);
  if (const auto* list = std::get_if<Widths>(&setting)) {
    for (const std::size_t width : *list)
      check_whole(width, tr("each width in {}", flag), least, most);
  }
  if (const auto* list = std::get_if<Weights>(&setting)) {
    for (const auto& entry : *list)
      check_number(entry.second, tr("each weight in {}", flag), bounds);
  }
}

/// A value that is wrong in itself is named before one that only clashes with another.
void check_all(const Arguments& arguments) {
  for (const Option& option : table()) {
    if (option.bounds) check_bounds(option.field.get(arguments), option.flag, *option.bounds);
  }
  for (const Option& option : table()) {
    if (option.check != nullptr && option.is_given(arguments)) option.check(arguments);
  }
}

}  // namespace

void check_whole(std::uint64_t value, std::string_view what, std::uint64_t least,
                 std::uint64_t most) {
  if (value >= least && value <= most) return;
  fail_usage(least > 0 ? tr("{} must be from {} to {}, not {}.", what, least, grouped(most),
                            grouped(value))
                       : tr("{} must be at most {}, not {}.", what, grouped(most), grouped(value)));
}

void validate(const TrainOptions& options) { check_all({{options}}); }

void validate(const AssessOptions& options) {
  Arguments arguments = {{}, {}, options};
  arguments.predicting.interval = options.interval;
  arguments.threshold = options.threshold;
  check_all(arguments);
}

void validate(const PredictOptions& options) {
  if (!options.interval && !options.threshold) return;
  Arguments arguments;
  arguments.predicting = options;
  arguments.threshold = options.threshold;
  check_all(arguments);
}

void validate(const TuneOptions& options) {
  Arguments arguments = {options};
  if (options.out_of_fold) arguments.out_of_fold_file.emplace();
  for (const Option& option : table()) {
    if ((option.commands & tune) != 0 || !option.is_given(arguments)) continue;
    fail_usage(tr("{} is for `sprat train`, not for a search.", option.flag),
               std::string(translated(option.not_for_tune)));
  }
  check_all(arguments);
}

}  // namespace sprat::options
