// The saved format: files from earlier releases, and damaged ones.
#include <nlohmann/json.hpp>

#include "backend/cpu/cpu.h"
#include "store/checkpoint.h"
#include "support/compare.h"
#include "train/fit.h"
#include "train/fixture.h"

namespace sprat::test {
namespace {

std::string archived(const std::string& name) { return SPRAT_TEST_DATA "/checkpoints/" + name; }

std::string complaint_about(const std::string& bytes) {
  return error_from([&] { store::parse_checkpoint(bytes, "run"); });
}

/// tests/data/checkpoints/README.md has the commands that made the files.
void expect_to_resume(const std::string& name, TrainOptions options) {
  const auto expected =
      nlohmann::json::parse(read_file(archived(name + ".json"))).get<std::vector<double>>();
  store::Checkpoint checkpoint = store::load_checkpoint(archived(name + ".checkpoint"));
  ASSERT_GT(checkpoint.state.done, 0);
  ASSERT_FALSE(checkpoint.state.finished());
  checkpoint.setup.clear();  // So that each instruction set gets its turn.
  const Scratch scratch;
  options.resume = scratch.path("run");
  store::save_checkpoint(checkpoint, scratch.path("run"));
  for (const cpu::InstructionSet& set : cpu::instruction_sets()) {
    Context context(options, nullptr);
    context.use(cpu::make_backend(context.pool(), set, cpu::Engine::automatic));
    const Model model(std::make_shared<const ModelData>(
        training::fit(archived("table.csv"), options, context).model));
    const Predictions got = model.predict(archived("table.csv"));
    std::vector<double> numbers = got.values;
    numbers.insert(numbers.end(), got.probabilities.begin(), got.probabilities.end());
    EXPECT_TRUE(all_close(numbers, expected, 1e-4)) << set.name;
  }
}

TEST(ArchivedCheckpoint, OfTheRecipeResumes) {
  TrainOptions options;
  options.hidden = {4};
  options.members = 2;
  options.epochs = 30;
  expect_to_resume("v1-recipe", options);
}

TEST(ArchivedCheckpoint, OfAPlainRunResumes) {
  TrainOptions options;
  options.plain = true;
  options.hidden = {4};
  options.activation = Activation::tanh;
  options.target = "x";
  options.ignore = {"day"};
  options.epochs = 30;
  expect_to_resume("v1-plain", options);
}

TEST(ArchivedCheckpoint, OfTheSecondFormatHasItsRules) {
  const store::Checkpoint checkpoint = store::load_checkpoint(archived("v2-finished.checkpoint"));
  EXPECT_EQ(checkpoint.reading_rules, 2);
  EXPECT_EQ(store::load_checkpoint(archived("v1-recipe.checkpoint")).reading_rules, 1);
  TrainOptions options;
  options.hidden = {4};
  options.members = 2;
  options.epochs = 30;
  options.resume = archived("v2-finished.checkpoint");
  const Predictions got =
      train(archived("table.csv"), options).model.predict(archived("table.csv"));
  const auto expected =
      nlohmann::json::parse(read_file(archived("v2-finished.json"))).get<std::vector<double>>();
  EXPECT_TRUE(all_close(std::vector<double>(got.probabilities.begin(), got.probabilities.end()),
                        expected, 1e-4));
}

TEST(CheckpointFile, AnyChangedByteOrCutIsFound) {
  const std::string bytes = read_file(archived("v1-plain.checkpoint"));
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    std::string changed = bytes;
    changed[at] = static_cast<char>(changed[at] ^ (1 << at % 8));
    ASSERT_THAT(complaint_about(changed), HasSubstr("damaged")) << at;
    ASSERT_THAT(complaint_about(bytes.substr(0, at)), HasSubstr("damaged: it has")) << at;
  }
  EXPECT_THAT(complaint_about(bytes + "\n"), HasSubstr("should have"));
}

TEST(CheckpointFile, OtherFilesAndLaterVersionsAreNamed) {
  EXPECT_THAT(complaint_about("a,b\n1,2\n"), HasSubstr("not a sprat checkpoint"));
  EXPECT_THAT(complaint_about(std::string("\2\0\0\0\0\0\0\0{}", 10)), HasSubstr("is a model"));
  std::string later = read_file(archived("v1-plain.checkpoint"));
  later[16] = 99;
  store::reseal_checkpoint(later);
  EXPECT_THAT(complaint_about(later), AllOf(HasSubstr("version 99"), HasSubstr("Upgrade")));
}

TEST(CheckpointFile, ContentsThatDisagreeAreRefusedEvenWithARightChecksum) {
  const auto expect = [](const char* fault, FunctionRef<void(store::Checkpoint&)> change) {
    store::Checkpoint checkpoint = store::load_checkpoint(archived("v1-recipe.checkpoint"));
    change(checkpoint);
    std::string bytes;
    store::serialize_checkpoint(checkpoint, [&](std::string_view piece) { bytes += piece; });
    EXPECT_THAT(complaint_about(bytes), HasSubstr(fault));
  };
  expect("a member's state",
         [](store::Checkpoint& file) { file.state.members[1].means.pop_back(); });
  expect("a member's state", [](store::Checkpoint& file) {
    Network& network = file.plan.job.network;
    DenseChain chain = network.chain();
    chain.widths[1] = 1 << 30;
    network = Network(chain, network.objective);
  });
  expect("a basis", [](store::Checkpoint& file) { ++file.plan.job.bases[0].terms; });
  expect("a bias", [](store::Checkpoint& file) { file.state.validation.best[0][0].bias.clear(); });
  expect("list of scores", [](store::Checkpoint& file) { file.state.checked = 0; });
  expect("list of losses", [](store::Checkpoint& file) { file.state.last_epoch.clear(); });
  expect("\"done\"", [](store::Checkpoint& file) { file.state.done = file.plan.steps + 1; });
  expect("\"batch_size\"", [](store::Checkpoint& file) { file.plan.job.batch_size = 0; });
  expect("\"rates\"", [](store::Checkpoint& file) { file.plan.job.members[0].rates.pop_back(); });
  expect("\"members\"", [](store::Checkpoint& file) { file.plan.job.members.clear(); });
  expect("\"lookups\"", [](store::Checkpoint& file) { file.plan.job.bases.pop_back(); });
}

}  // namespace
}  // namespace sprat::test
