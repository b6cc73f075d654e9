#pragma once

#include <gmock/gmock.h>

#include "support/scratch.h"
#include "support/tables.h"
#include "train/fit.h"
#include "tune/trials/runner.h"
#include "tune/tune.h"

namespace sprat::test {

/// Small and brief trials, so that many fit in a test.
class Tuning : public testing::Test {
 protected:
  Tuning() {
    options.trials = 6;
    options.hidden = {8};
    options.epochs = 2;
    options.knots = 4;
    options.members = 4;
    options.threads = 2;
    options.device = "cpu";
  }

  training::Prepared prepared_from(const std::string& text) {
    Context context(options, nullptr);
    return training::prepare(scratch.write("train.csv", text), training::prepare_options(options),
                             context);
  }

  tuning::Tuned tune_on(const std::string& text, tuning::Runner& runner,
                        Observer* observer = nullptr) {
    Context context(options, observer);
    return tuning::tune(scratch.write("train.csv", text), options, runner, context);
  }
  tuning::Tuned tune_on(const std::string& text, Observer* observer = nullptr) {
    return tune_on(text, *tuning::local_runner(), observer);
  }

  Scratch scratch;
  TuneOptions options;
};

}  // namespace sprat::test
