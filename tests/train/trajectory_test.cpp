// Every back end against the losses that scripts/record_trajectories.py took from PyTorch.
#include <filesystem>
#include <nlohmann/json.hpp>

#include "backend/backend.h"
#include "sprat/names.h"
#include "store/safetensors/safetensors.h"
#include "support/backends.h"
#include "support/compare.h"
#include "support/scratch.h"
#include "support/tables.h"
#include "train/fit.h"

namespace sprat::test {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

const fs::path recordings = fs::path(SPRAT_TEST_DATA) / "trajectories";

template <typename T>
std::optional<T> unless_null(const json& value) {
  return value.is_null() ? std::nullopt : std::optional(value.get<T>());
}

TrainOptions options_of(const json& given, const fs::path& start) {
  TrainOptions options;
  options.plain = true;
  options.shuffle = false;
  options.init = start.string();
  options.hidden = given["hidden"].get<std::vector<std::size_t>>();
  options.activation = from_name<Activation>(given["activation"].get<std::string>());
  options.optimizer = from_name<Optimizer>(given["optimizer"].get<std::string>());
  options.schedule = from_name<Schedule>(given["schedule"].get<std::string>());
  options.lr = given["lr"].get<double>();
  options.batch_size = given["batch_size"].get<std::size_t>();
  options.epochs = given["epochs"].get<std::size_t>();
  options.momentum = unless_null<double>(given["momentum"]);
  options.weight_decay = unless_null<double>(given["weight_decay"]);
  options.weight_column = unless_null<std::string>(given["weight_column"]);
  options.class_weights = given["class_weights"].get<std::map<std::string, double>>();
  return options;
}

class Trajectory : public testing::TestWithParam<BackendChoice> {
 protected:
  /// Returns the number of steps compared.
  static std::size_t expect_match(const fs::path& path, const fs::path& tables) {
    const json recording =
        json::parse(store::parse_safetensors(read_file(system::path_text(path)),
                                             system::path_text(path), "a recording")
                        .metadata.at("recording"));
    const TrainOptions options = options_of(recording["options"], path);
    Recorder recorder;
    Context context(options, &recorder);
    context.use(GetParam().make(context.pool()));
    training::fit(system::path_text(tables / recording["options"]["table"].get<std::string>()),
                  options, context);
    EXPECT_TRUE(all_close(recorder.losses, recording["losses"].get<std::vector<double>>(), 1e-5))
        << path;
    return recorder.losses.size();
  }
};

TEST_P(Trajectory, EveryActivationLossAndOptimiser) {
  std::size_t cases = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(recordings)) {
    const fs::path& path = entry.path();
    if (path.extension() != ".safetensors" || path.stem() == "tutorial") continue;
    expect_match(path, recordings);
    ++cases;
  }
  EXPECT_EQ(cases, 10);
}

TEST_P(Trajectory, TheTutorial) {
  if (std::string_view(SPRAT_DATA_FOLDER).empty())
    GTEST_SKIP() << "needs SPRAT_DATA with diabetes.csv";
  EXPECT_EQ(expect_match(recordings / "tutorial.safetensors", SPRAT_DATA_FOLDER), 2400);
}

std::vector<BackendChoice> all_backends() {
  std::vector<BackendChoice> choices = tuned_backends();
  choices.push_back({"reference", true, [](ThreadPool&) { return make_reference_backend(); }});
  return choices;
}

INSTANTIATE_TEST_SUITE_P(, Trajectory, testing::ValuesIn(all_backends()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace sprat::test
