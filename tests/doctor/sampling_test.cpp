// test_stacks.py reads real interpreters. The stacks here are made up.
#include <gtest/gtest.h>

#include <bit>
#include <nlohmann/json.hpp>
#include <random>

#include "doctor/diagnose.h"
#include "doctor/sampling/call_tree.h"
#include "doctor/sampling/line_table.h"
#include "system/memory_reader.h"

namespace sprat::doctor {
namespace {

using namespace std::string_view_literals;

Frame own_line(double line, const std::string& function = "<module>") {
  return {function, "train.py", line};
}

/// A script with a line for each phase, whose steps a test plays out a sample at a time.
class Played {
 public:
  explicit Played(const std::string& extra_line = "work()") {
    const std::string text = "for batch in batches:\n  loss = model(batch)\n  loss.backward()\n  ";
    sources_.take(
        {.cells = {{"train.py", "train.py", text + extra_line + "\nNAME = 'private'\n"}}});
    tree.add({{{"train.py", 2, 1, true}, {"train.py", 3, 1, true}, {"train.py", 4, 1}}, true});
  }

  void spend(const Stack& stack, int milliseconds) {
    for (int i = 0; i < milliseconds; ++i) tree.add(stack, 0.001, steps_, steps_);
  }

  void step(int milliseconds) {
    spend({own_line(2), {"Linear.forward", "torch.nn.modules.linear"}}, milliseconds / 2);
    ++steps_;
    spend({own_line(3), {"Tensor.backward", "torch._tensor"}}, milliseconds / 2);
  }

  Recording recording() {
    Recording run{.mode = "watch", .ending = {"exit"}, .machine = {.cores = 2}};
    run.profile = tree.profile(sources_);
    run.seconds = tree.seconds();
    run.script = {.torch = "2", .loop_end = run.profile.seconds()};
    run.script.steps = static_cast<double>(steps_);
    return run;
  }

  CallTree tree;

 private:
  Sources sources_;
  std::uint64_t steps_ = 0;
};

/// The values of the first sentence of its evidence that starts so.
std::vector<double> numbers_in(const Finding& finding, std::string_view start) {
  std::vector<double> numbers;
  for (const Sentence& each : finding.evidence) {
    if (!each.text.english.starts_with(start)) continue;
    for (const Value& value : each.values) numbers.push_back(std::get<double>(value));
  }
  return numbers;
}

TEST(LineTable, ReadsEachFormat) {
  // Lines 11, 13 and 12 start at bytes 0, 6 and 10.
  for (const auto& [offset, line] : {std::pair{0, 11}, {4, 11}, {6, 13}, {8, 13}, {10, 12}}) {
    EXPECT_EQ(position_of("\x00\x01\x06\x02\x04\xff"sv, 9, 10, offset).line, line);
    EXPECT_EQ(position_of("\x06\x01\x02\x02\x02\x80\x04\xff"sv, 10, 10, offset).line, line);
    EXPECT_EQ(
        position_of("\xda\x04\x09\xe8\x04\xf8\xf1\x03\x01\x45\x01\x03"sv, 11, 10, offset).line,
        line);
  }
  const Position spanning = position_of("\xf1\x03\x01\x45\x01\x03"sv, 11, 10, 0);
  EXPECT_EQ(std::pair(spanning.column, spanning.end_column),
            std::pair(std::size_t{68}, std::string::npos));
}

TEST(LineTable, ADamagedTableGivesALineNearTheFirst) {
  std::mt19937 random(1);  // NOLINT(*-msc*, *-random-generator-seed)
  for (int trial = 0; trial < 2000; ++trial) {
    std::string table(random() % 40, '\0');
    for (char& each : table) each = static_cast<char>(random());
    EXPECT_LT(std::abs(position_of(table, 8 + random() % 6, 1, 1000).line), 1LL << 42);
  }
}

TEST(Sources, NameTheCalleeAndNoneOfItsArguments) {
  for (const auto& [expression, callee] : {std::pair{"gc.collect()", "gc.collect"},
                                           {"log('secret', f(x))", "log"},
                                           {"(a > b).sum()", ".sum"},
                                           {"torch.cat([a,", "torch.cat"},
                                           {"保存(x)", "保存"},
                                           {"a + f(x)", ""},
                                           {"f(x)[0]", ""},
                                           {"f(x).shape", ""}}) {
    EXPECT_EQ(callee_of(expression), callee) << expression;
  }
}

TEST(Sources, HideWhatMayBeASecret) {
  for (const auto& [code, shown] :
       {std::pair{R"(frame.drop("label"))", R"(frame.drop("label"))"},
        {R"(login(user='me', Key="a\"b", x=""))", R"(login(user='…', Key="…", x=""))"},
        {R"(get("https://me:pw@host)", R"(get("…")"},
        {"f(1)  # password: hunter2", "f(1)  # …"},
        {"f('#')  # it's slow", "f('#')  # it's slow"},
        {R"(f("0123456789abcdef0123456789abcdef0", 'a'))", R"(f("…", 'a'))"}}) {
    EXPECT_EQ(without_secrets(code), shown);
  }
}

TEST(Sources, TellTheUsersFilesFromLibraries) {
  Sources sources;
  sources.take({.folder = R"(C:\work)", .libraries = {R"(C:\conda\Lib\)", R"(D:\src\torch\)"}});
  for (const auto& [path, module] : {std::pair{R"(C:\conda\Lib\json\__init__.py)", "json"},
                                     {R"(C:\conda\Lib\site-packages\a\b.py)", "a.b"},
                                     {R"(D:\src\torch\nn\init.py)", "torch.nn.init"},
                                     {"<frozen importlib.util>", "importlib.util"}}) {
    EXPECT_FALSE(sources.is_own(path, path)) << path;
    EXPECT_EQ(sources.module_of(path), module);
  }
  EXPECT_TRUE(sources.is_own("<string>", "<string>"));
  EXPECT_FALSE(sources.is_own("<string>", "train.py"));  // As a dataclass's methods are.
  EXPECT_EQ(sources.name_of(R"(C:\work\a.py)"), "a.py");
  EXPECT_EQ(sources.name_of(R"(C:\workshop\a.py)"), R"(C:\workshop\a.py)");
}

TEST(MemoryReader, ReadsWhatIsThereAndNothingElse) {
  const std::uint64_t value = 0x1234567890abcdef;
  std::uint64_t copy = 0;
  const system::MemoryReader reader(system::this_process());
  const auto bytes = std::as_writable_bytes(std::span(&copy, 1));
  EXPECT_TRUE(reader.read(std::bit_cast<std::uint64_t>(&value), bytes));
  EXPECT_EQ(copy, value);
  EXPECT_FALSE(reader.read(8, bytes));
  EXPECT_FALSE(reader.read(~std::uint64_t{0} - 3, bytes));
}

TEST(CallTree, TheLoopRunsFromTheFirstStepToTheLast) {
  Played script;
  script.spend({own_line(1)}, 300);
  for (int step = 0; step < 11; ++step) script.step(10);
  script.spend({own_line(1)}, 200);
  const Profile profile = script.recording().profile;
  EXPECT_NEAR(profile.seconds(), 0.1, 1e-6);
  EXPECT_EQ(profile.samples, 100);
  EXPECT_NEAR(profile.calls[0].outside, 0.5, 1e-6);
}

TEST(CallTree, StaysBoundedAndStillSeesALineThatComesLate) {
  Played script;
  for (int step = 0; step < 30000; ++step) {
    script.step(2);
    script.spend({own_line(1), {"generated" + std::to_string(step), "library"}}, 1);
    if (step >= 20000) script.spend({own_line(4), {"work"}}, 9);
    ASSERT_LE(script.tree.size(), Profile::most_calls);
  }
  Stack deep(5000, own_line(1, "recurse"));
  script.spend(deep, 1);
  const Recording run = script.recording();
  EXPECT_NEAR(run.profile.seconds(), 180, 0.02);
  EXPECT_LE(run.profile.stage_steps.size(), 24U);
  const nlohmann::ordered_json saved = {{"format_version", 1}, {"recording", to_json(run)}};
  const std::vector<HotLine> hot = diagnose(read_saved_run(saved.dump(), "run")).hot_lines;
  EXPECT_EQ(hot[0].place.line, 4);
  EXPECT_NEAR(hot[0].share, 0.5, 1e-3);
}

TEST(CallTree, ALineThatTakesNoTimeIsNotQuoted) {
  Played script;
  for (int step = 0; step < 100; ++step) {
    script.step(10);
    script.spend({own_line(5)}, step == 50 ? 1 : 0);
  }
  const std::string saved = to_json(script.recording()).dump();
  EXPECT_NE(saved.find("for batch in batches:"), std::string::npos);
  EXPECT_EQ(saved.find("private"), std::string::npos);
}

TEST(SlowLine, SaysItsShareHowOftenAndWhetherItGrows) {
  Played steady;
  Played growing;
  for (int step = 1; step <= 400; ++step) {
    steady.step(4);
    steady.spend({own_line(4), {"work"}}, step % 10 == 0 ? 60 : 0);
    growing.step(4);
    growing.spend({own_line(4), {"work"}}, step / 20);
  }
  const Finding first = diagnose(steady.recording()).findings.at(0);
  EXPECT_EQ(std::pair(first.cause, first.place.code),
            std::pair("slow_line"sv, std::string("work()")));
  EXPECT_NEAR(numbers_in(first, "This line takes").at(0), 0.6, 0.01);
  EXPECT_EQ(numbers_in(first, "It runs about every").at(0), 10);
  EXPECT_NEAR(first.saving.value_or(Saving{}).seconds, 2.34, 0.01);
  EXPECT_TRUE(numbers_in(first, "Its cost grows").empty());
  const auto costs = numbers_in(diagnose(growing.recording()).findings.at(0), "Its cost grows");
  EXPECT_GT(costs.at(1), 3 * costs.at(0));
}

TEST(SlowLine, AWaitForTheGpuIsLearning) {
  Played script("total += loss.item()");
  for (int step = 0; step < 100; ++step) {
    script.step(4);
    script.spend({own_line(4), {"loss.item"}}, 20);
  }
  Recording run = script.recording();
  EXPECT_EQ(diagnose(run).findings.size(), 1U);
  run.script.model.device = "cuda:0";
  const Diagnosis on_gpu = diagnose(run);
  EXPECT_TRUE(on_gpu.findings.empty());
  EXPECT_EQ(on_gpu.hot_lines.at(0).phase, Phase::learning);
}

TEST(SlowLine, WithoutStepsOnlyAKnownCauseIsAFault) {
  for (const auto& [call, findings] :
       {std::pair{"numpy.dot", 0U}, {"fingerprint", 0U}, {"print", 1U}, {"gc.collect", 1U}}) {
    Played script;
    for (int turn = 0; turn < 100; ++turn) {
      script.spend({own_line(1)}, 2);
      script.spend({own_line(4), {call}}, 20);
    }
    const Diagnosis diagnosis = diagnose(script.recording());
    EXPECT_EQ(diagnosis.findings.size(), findings) << call;
    EXPECT_EQ(diagnosis.hot_lines.at(0).call, call);
  }
}

}  // namespace
}  // namespace sprat::doctor
