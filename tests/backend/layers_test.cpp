// Lists of layers: which are dense chains, and how the general path runs the others.
#include "backend/problem.h"
#include "support/backends.h"

namespace sprat::test {
namespace {

const ActivationLayer relu = {Activation::relu};

Network network_of(std::vector<Layer> layers) {
  return {2, std::move(layers), make_objective("squared")};
}

TEST(Layers, AChainIsRecognisedInItsList) {
  const std::vector<DenseChain> chains = {{{2, 1}},
                                          {{2, 5, 4, 1}, {}, Activation::gelu},
                                          {{2, 5, 1}, {{3, true}, {4, false}}, Activation::tanh}};
  for (const DenseChain& chain : chains) {
    const Network network = network_of(Network(chain).layers());
    ASSERT_TRUE(network.is_chain());
    EXPECT_EQ(network.chain().widths, chain.widths);
    EXPECT_EQ(network.chain().embeddings, chain.embeddings);
    EXPECT_EQ(network.chain().activation, chain.activation);
  }
}

TEST(Layers, AChainWithNoHiddenLayerKeepsItsActivation) {
  EXPECT_EQ(Network(DenseChain{{2, 1}, {}, Activation::selu}).chain().activation, Activation::selu);
}

TEST(Layers, OtherListsAreNoChains) {
  const LinearLayer hidden = {3};
  const LinearLayer last = {1};
  const std::vector<std::vector<Layer>> lists = {
      {hidden, last},
      {hidden, relu, last},
      {hidden, DropoutLayer{}, relu, last},
      {hidden, relu, DropoutLayer{}, hidden, ActivationLayer{Activation::tanh}, DropoutLayer{},
       last},
      {last, relu},
      {relu},
      {EmbeddingLayer{{{2}, {2}}, 1}}};
  for (const std::vector<Layer>& layers : lists) EXPECT_FALSE(network_of(layers).is_chain());
}

/// Two linear layers in a row, three activations, and dropout where a chain has none. With plain
/// SGD at a rate of 1 on all rows, a step moves each variable by its gradient.
Problem irregular_problem(bool embeddings) {
  Problem problem({.widths = {2, 4, 3},
                   .objective = make_objective("softmax"),
                   .optimizer = Optimizer::sgd,
                   .embeddings = embeddings,
                   .dropout = 0.25,
                   .batch_size = 40,
                   .seed = 7});
  Job& job = problem.job;
  std::vector<Layer> layers = {job.network.layers()[0],
                               LinearLayer{5},
                               DropoutLayer{},
                               ActivationLayer{Activation::tanh},
                               LinearLayer{4},
                               ActivationLayer{Activation::gelu},
                               DropoutLayer{},
                               LinearLayer{3},
                               ActivationLayer{Activation::silu}};
  if (!embeddings) layers.insert(layers.begin(), DropoutLayer{});
  job.network = Network(2, layers, job.network.objective);
  Member& member = job.members[0];
  const LayerParameters first = member.start[0];
  member.start = textbook_parameters(job.network, 1);
  member.start[0] = first;
  member.scale_rate = {1};
  member.rates.assign(member.start.size(), {{1}, {1}});
  return problem;
}

TEST(Layers, GradientsOfAnyListMatchFiniteDifferences) {
  for (const bool embeddings : {false, true}) {
    const Problem problem = irregular_problem(embeddings);
    ASSERT_FALSE(problem.job.network.is_chain());
    const auto backend = make_reference_backend();
    const auto trainer = backend->trainer(problem.job, problem.data);
    const MemberState start = trainer->state(0);
    ASSERT_EQ(start.values.size(), variable_count(problem.job));
    const auto loss_with = [&](std::size_t variable, double shift) {
      MemberState state = start;
      state.unrounded[variable] += shift;
      trainer->restore(0, {&state, 1});
      double loss = 0;
      trainer->run(std::vector{1.0F}, {&loss, 1});
      return loss;
    };

    loss_with(0, 0);
    const MemberState moved = trainer->state(0);
    EXPECT_NE(moved.values[0], start.values[0]);
    for (std::size_t i = 0; i < start.values.size(); ++i) {
      const double slope = (loss_with(i, 1e-5) - loss_with(i, -1e-5)) / 2e-5;
      EXPECT_NEAR(start.unrounded[i] - moved.unrounded[i], slope, 1e-8) << i;
    }
  }
}

TEST(Layers, EveryBackEndSendsAnyOtherListToTheGeneralPath) {
  const Problem problem = irregular_problem(true);
  const auto reference = make_reference_backend();
  ThreadPool pool(1);
  for (const BackendChoice& choice : tuned_backends()) {
    const auto backend = choice.make(pool);
    EXPECT_TRUE(train(*backend, problem, 3) == train(*reference, problem, 3)) << choice.name;
    EXPECT_TRUE(validate(*backend, problem) == validate(*reference, problem)) << choice.name;
  }
}

}  // namespace
}  // namespace sprat::test
