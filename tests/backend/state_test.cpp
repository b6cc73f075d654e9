// A job moves from one trainer to another.
#include "backend/problem.h"
#include "support/backends.h"
#include "support/compare.h"

namespace sprat::test {
namespace {

std::vector<double> take_steps(Trainer& trainer, const Job& job, std::size_t steps) {
  std::vector<double> losses(job.members.size() * steps);
  trainer.run(std::vector(steps, 0.5F), losses);
  return losses;
}

std::vector<MemberState> states_of(const Trainer& trainer, const Job& job) {
  std::vector<MemberState> states(job.members.size());
  for (std::size_t member = 0; member < states.size(); ++member)
    states[member] = trainer.state(member);
  return states;
}

/// Stops after `before` steps, and goes on in a trainer of `second`.
void expect_exact(Backend& first, Backend& second, const Problem& problem, std::size_t before) {
  const Job& job = problem.job;
  const auto unbroken = first.trainer(job, problem.data);
  take_steps(*unbroken, job, before);
  const auto resumed = second.trainer(job, problem.data);
  resumed->restore(before, states_of(*unbroken, job));
  EXPECT_EQ(resumed->parameters(0), unbroken->parameters(0));
  EXPECT_EQ(take_steps(*resumed, job, 5), take_steps(*unbroken, job, 5));
  EXPECT_EQ(states_of(*resumed, job), states_of(*unbroken, job));
  EXPECT_EQ(resumed->parameters(0), unbroken->parameters(0));
}

class State : public testing::TestWithParam<BackendChoice> {
 protected:
  ThreadPool pool_{1};
  std::unique_ptr<Backend> backend_ = GetParam().make(pool_);
};

TEST_P(State, ResumesToTheSameBits) {
  Random random(7);
  for (std::size_t round = 0; round < (GetParam().compiles ? 3 : 18); ++round) {
    SCOPED_TRACE(round);
    const std::size_t most = GetParam().compiles ? 9 : 70;
    const Problem problem(
        {.widths = {1 + random.below(6), 1 + random.below(most), 1 + random.below(most), 3},
         .activation = round % 4 < 2 ? Activation::sigmoid : Activation::relu,
         .objective = make_objective("softmax"),
         .optimizer = static_cast<Optimizer>(round % 3),
         .embeddings = GetParam().takes_embeddings && round % 2 == 0,
         .dropout = round % 5 < 3 ? 0.2 : 0,
         .rows = 50,
         .batch_size = 21,  // One member has two steps to an epoch, and the other three.
         .members = 2,
         .seed = round});
    expect_exact(*backend_, *backend_, problem, 1 + random.below(8));
  }
}

TEST_P(State, ResumesLongAfterAdamsCorrectionsHaveFaded) {
  expect_exact(*backend_, *backend_, Problem({.widths = {3, 5, 1}, .batch_size = 4}), 900);
}

TEST_P(State, ResumesACategoryOfFarMoreLevelsThanABatchReads) {
  const Problem problem({.widths = {2, 5, 1},
                         .embeddings = GetParam().takes_embeddings,
                         .levels = 100,
                         .rows = 150,
                         .batch_size = 4});
  expect_exact(*backend_, *backend_, problem, GetParam().compiles ? 9 : 1100);
}

TEST_P(State, MeansTheSameToTheReference) {
  const Problem problem({.widths = {4, 7, 5, 3},
                         .objective = make_objective("softmax"),
                         .embeddings = GetParam().takes_embeddings,
                         .dropout = 0.2});
  const Job& job = problem.job;
  const auto reference = make_reference_backend();
  const auto theirs = reference->trainer(job, problem.data);
  const auto ours = backend_->trainer(job, problem.data);
  take_steps(*theirs, job, 4);
  take_steps(*ours, job, 4);
  const MemberState expected = theirs->state(0);
  const MemberState actual = ours->state(0);
  EXPECT_EQ(actual.values.size(), variable_count(job));
  EXPECT_TRUE(all_close(actual.values, expected.values, 1e-5));
  EXPECT_TRUE(all_close(actual.means, expected.means, 1e-5));
  EXPECT_TRUE(all_close(actual.squares, expected.squares, 1e-5));

  const auto moved = reference->trainer(job, problem.data);
  moved->restore(4, {&actual, 1});
  EXPECT_TRUE(all_close(take_steps(*moved, job, 3), take_steps(*theirs, job, 3), 1e-5));
}

TEST_P(State, AveragesGoOnFromWhereTheyWere) {
  const Problem problem(
      {.widths = {5, 9, 1}, .embeddings = GetParam().takes_embeddings, .members = 2});
  const auto trainer = backend_->trainer(problem.job, problem.data);
  const auto unbroken = trainer->averages(*backend_, problem.job, problem.data);
  take_steps(*trainer, problem.job, 2);
  unbroken->blend(1);
  const auto resumed = trainer->averages(*backend_, problem.job, problem.data);
  resumed->restore(std::vector{unbroken->average(0), unbroken->average(1)});
  take_steps(*trainer, problem.job, 2);
  unbroken->blend(0.3F);
  resumed->blend(0.3F);
  EXPECT_EQ(resumed->average(1), unbroken->average(1));
  EXPECT_NE(resumed->average(1), trainer->parameters(1));
  EXPECT_EQ(resumed->predict_held_out(), unbroken->predict_held_out());
}

std::vector<BackendChoice> all_backends() {
  std::vector<BackendChoice> choices = tuned_backends();
  choices.push_back({"reference", true, [](ThreadPool&) { return make_reference_backend(); }});
  return choices;
}

INSTANTIATE_TEST_SUITE_P(, State, testing::ValuesIn(all_backends()),
                         testing::PrintToStringParamName());

void expect_to_follow(Backend& first, Backend& second, const Problem& problem) {
  const TrainerSetup setup = first.trainer(problem.job, problem.data)->setup();
  second.follow(setup);
  EXPECT_EQ(second.trainer(problem.job, problem.data)->setup(), setup);
  expect_exact(first, second, problem, 4);
}

TEST(Following, TakesUpAnInstructionSetAndAnEngine) {
  ThreadPool one(1);
  ThreadPool three(3);
  const Problem problem({.widths = {4, 6, 1}, .members = 2});
  for (const cpu::InstructionSet& set : cpu::instruction_sets()) {
    for (const cpu::Engine engine : {cpu::Engine::narrow, cpu::Engine::tiled})
      expect_to_follow(*cpu::make_backend(one, set, engine), *cpu::make_backend(three), problem);
  }
}

TEST(Following, TakesUpAPathASlabAndASliceEvenIfTheTableNoLongerFits) {
  ThreadPool pool(1);
  const Problem problem({.widths = {4, 6, 1}, .members = 2});
  for (const gpu::Adapter& adapter : usable_adapters()) {
    expect_to_follow(
        *gpu::make_backend(adapter, pool, {.path = gpu::Path::tiled, .slab = 5, .slice = 2}),
        *gpu::make_backend(adapter, pool, {.block = 2}), problem);
  }
}

}  // namespace
}  // namespace sprat::test
