// What a graph refuses, and what it works out for the back ends.
#include <gmock/gmock.h>

#include <set>

#include "backend/graph/random.h"
#include "sprat/error.h"

namespace sprat::graph {
namespace {

/// After inputs of 2 columns and 1, with tensors of 2, 6 and 3 numbers.
Graph ending_in(Layer last, std::vector<Value> outputs = {}, std::vector<LossTerm> loss = {}) {
  return {{{Input{0}, 2}, {Input{1}, 1}, std::move(last)},
          {{2, true}, {6, true}, {3, true}},
          std::move(outputs),
          std::move(loss)};
}

TEST(Graph, RefusesALayerThatDisagreesWithWhatItReads) {
  // A sound layer, and then ways to spoil it.
  const std::vector<std::vector<Layer>> cases = {
      {{Input{2}, 1}, {Input{2}, 0}, {Input{1}, 1}, {Input{3}, 1}},
      {{Broadcast{0}, 2}, {Broadcast{0}, 3}, {Broadcast{3}, 2}},
      {{Select{{{0, 1}}}, 1}, {Select{{{0, 2}}}, 1}, {Select{{{2, 0}}}, 1}, {Select{{{0, 1}}}, 2}},
      {{Linear{0, 1, 2}, 3}, {Linear{1, 1, 2}, 3}, {Linear{0, 1, 0}, 3}, {Linear{0, 9}, 3}},
      {{Embedding{0, 1, 3}, 4}, {Embedding{0, 1, 2}, 4}, {Embedding{0, 1, 3}, 5}},
      {{Unary{0}, 2}, {Unary{0}, 1}, {Unary{2}, 2}, {Unary{9}, 2}},
      {{Binary{0, 0}, 2}, {Binary{0, 1}, 2}, {Binary{1, 0}, 2}},
      {{Dropout{0, 0.5}, 2}, {Dropout{0, 1}, 2}, {Dropout{0, -0.5}, 2}, {Dropout{1, 0.5}, 2}},
      {{BatchNorm{0, 0, 0}, 2},
       {BatchNorm{0, 1, 0}, 2},
       {BatchNorm{0, 0, 1}, 2},
       {BatchNorm{.running = Statistics{0, 2}}, 2},
       {BatchNorm{.training = false}, 2}},
      {{LayerNorm{0, 0, 0}, 2}, {LayerNorm{0, 2}, 2}, {LayerNorm{1}, 2}},
      {{Softmax{0}, 2}, {Softmax{0}, 1}},
      {{Sum{0}, 1}, {Sum{0}, 2}},
      {{Pick{0, 1}, 1}, {Pick{0, 0}, 1}, {Pick{0, 1}, 2}}};
  ASSERT_EQ(cases.size(), std::variant_size_v<Operation>);
  for (const std::vector<Layer>& layers : cases) {
    SCOPED_TRACE(layers[0].operation.index());
    EXPECT_NO_THROW(ending_in(layers[0]));
    for (std::size_t i = 1; i < layers.size(); ++i) EXPECT_THROW(ending_in(layers[i]), Error) << i;
  }
}

TEST(Graph, RefusesAnOutputOrALossThatIsNotThere) {
  const Layer sum = {Sum{0}, 1};
  EXPECT_NO_THROW(ending_in(sum, {2}, {{2, 1, Reduction::weighted_mean, 1}}));
  EXPECT_THROW(ending_in(sum, {3}), Error);
  EXPECT_THROW(ending_in(sum, {}, {{3}}), Error);
  EXPECT_THROW(ending_in(sum, {}, {{2, 1, Reduction::weighted_mean, 3}}), Error);
}

TEST(Graph, FindsTheLayersThatNeedAGradientAndCountsReaders) {
  const Graph graph({{Input{0}, 1},
                     {Linear{0, 0}, 1},  // Frozen.
                     {Linear{1, 1}, 1},
                     {Unary{2, Function::relu}, 1},  // Unread.
                     {Unary{2, Function::detach}, 1},
                     {Select{{{2, 0}, {4, 0}, {2, 0}}}, 3},
                     {Binary{5, 5}, 3}},
                    {{1, false}, {1, true}}, {1}, {{6}});
  std::vector<bool> needs;
  std::vector<std::size_t> readers;
  for (Value value = 0; value < graph.layers().size(); ++value) {
    needs.push_back(graph.needs_gradient(value));
    readers.push_back(graph.readers(value));
  }
  EXPECT_THAT(needs, testing::ElementsAre(false, false, true, false, false, true, true));
  EXPECT_THAT(readers, testing::ElementsAre(1, 2, 3, 0, 1, 2, 1));
}

TEST(RandomGraphs, HaveEveryKindOfLayerAndFunction) {
  const test::GraphProblem problem = test::random_problem({.every_kind = true, .widest = 4});
  std::set<std::size_t> kinds;
  std::set<Function> functions;
  for (const Layer& layer : problem.graph.layers()) {
    kinds.insert(layer.operation.index());
    if (const auto* unary = std::get_if<Unary>(&layer.operation)) functions.insert(unary->function);
  }
  EXPECT_EQ(kinds.size(), std::variant_size_v<Operation>);
  EXPECT_EQ(functions.size(), static_cast<std::size_t>(Function::detach) + 1);
}

TEST(GraphOutcomes, DisagreeOverOneWrongNumber) {
  const test::GraphOutcome expected = {.memory = {{.value = {1, 2}}}};
  EXPECT_TRUE(agree({.memory = {{.value = {1.00001F, 2}}}}, expected));
  EXPECT_FALSE(agree({.memory = {{.value = {1.001F, 2}}}}, expected));
  EXPECT_FALSE(agree({.memory = {{.value = {1, std::nanf("")}}}}, expected));
  EXPECT_FALSE(agree({.losses = {1}, .memory = expected.memory}, expected));
}

}  // namespace
}  // namespace sprat::graph
