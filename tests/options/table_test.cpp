#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <set>

#include "base/random.h"
#include "options/spelling.h"
#include "options/validate.h"
#include "support/scratch.h"

namespace sprat::options {
namespace {

using test::error_from;
using testing::HasSubstr;

/// A value that the option does not have at first.
Setting another_setting(const Option& option) {
  if (option.is_switch()) return option.initial() != Setting(true);
  if (!option.field.names.empty()) return option.parse(std::string(option.field.names.back()));
  if (option.type.name == "weights") return option.parse("a=3");
  return option.parse(option.type.placeholder == "CHAR" ? "," : "3");
}

struct Anything {
  template <typename T>
  operator T() const {
    return {};
  }
};

/// An aggregate takes as many initialisers as it has fields.
template <typename Struct, typename... Some>
constexpr std::size_t field_count() {
  if constexpr (requires { Struct{Some{}..., Anything{}}; }) {
    return field_count<Struct, Some..., Anything>();
  } else {
    return sizeof...(Some);
  }
}

TEST(OptionTable, EachRowHasItsOwnNameFlagAndField) {
  std::set<std::string> names, flags;
  for (const Option& option : table()) {
    EXPECT_TRUE(names.emplace(option.name).second && flags.insert(option.flag).second);
    Arguments arguments;
    option.field.set(arguments, another_setting(option));
    EXPECT_EQ(option.field.get(arguments), another_setting(option)) << option.name;
    for (const Option& other : table())
      EXPECT_EQ(other.is_given(arguments), &other == &option) << option.name << ", " << other.name;
  }
}

TEST(OptionTable, EveryFieldOfThePublicStructsHasARow) {
  constexpr std::size_t bases = 4;
  // `read` is counted by its fields, `balance_classes` is part of --class-weights,
  // `keep_best_on_stop` is the caller's own, `rules` is a model's, and `out_of_fold_with` is the
  // command line's alone. The files of reports are in no public struct.
  constexpr std::size_t without_row = 5;
  constexpr std::size_t reports = 3;
  constexpr std::size_t shared_by_assess = 3;  // Its base, the seed and the threshold.
  EXPECT_EQ(std::ranges::count(table(), true, &Option::in_python) - reports,
            field_count<ReadOptions>() + field_count<Options>() + field_count<ColumnOptions>() +
                field_count<Hyperparameters>() + field_count<CheckpointOptions>() +
                (field_count<TrainOptions>() - bases) + (field_count<TuneOptions>() - 1) +
                (field_count<AssessOptions>() - shared_by_assess) - without_row);
}

TEST(OptionTable, EveryFieldOfARecipeIsInItsFlags) {
  const Recipe usual = {.hidden = {8, 4}, .optimizer = Optimizer::sgd};
  std::size_t rows = 0;
  for (const Option& option : table()) {
    if (!option.recipe.set) continue;
    ++rows;
    Recipe changed = usual;
    option.recipe.set(
        changed, option.name == "schedule" ? option.parse("constant") : another_setting(option));
    EXPECT_NE(changed, usual) << option.name;
    EXPECT_EQ(recipe_of(flags_of(changed)), changed) << option.name;
  }
  EXPECT_EQ(rows, field_count<Recipe>());
  EXPECT_THAT(error_from([] { recipe_of({"--lr", "1", "--plain"}); }), HasSubstr("--plain"));
  EXPECT_THAT(error_from([] { recipe_of({"--lr"}); }), HasSubstr("--lr"));
}

TEST(OptionTable, ARecipesNumbersAreSpelledExactly) {
  for (std::uint64_t draw = 0; draw < 300; ++draw) {
    const Recipe recipe = {.lr = std::bit_cast<double>(derive_seed(1, draw) >> 2)};
    ASSERT_EQ(recipe_of(flags_of(recipe)).lr, recipe.lr);
  }
}

TEST(OptionTable, ACheckpointsFlagsKeepTheirStoredSpellings) {
  TrainOptions given;
  EXPECT_EQ(checkpoint_flags(given), (GivenFlags{{"--seed", "0"}}));
  given.ignore = {"b", "a\n", "b"};
  given.class_weights = {{"yes", 3}, {"no", 0.5}};
  given.hidden.emplace();
  given.plain = true;
  given.shuffle = false;
  given.activation = Activation::gelu;
  given.lr = 1e-5;
  given.seed = 7;
  given.threads = given.cv = 2;
  given.time_limit = 5;
  EXPECT_EQ(checkpoint_flags(given), (GivenFlags{{"--ignore", "a\\n,b"},
                                                 {"--class-weights", "no=0.5,yes=3"},
                                                 {"--hidden", "none"},
                                                 {"--plain", "given"},
                                                 {"--no-shuffle", "given"},
                                                 {"--activation", "gelu"},
                                                 {"--lr", "1e-05"},
                                                 {"--seed", "7"}}));
  given.class_weights.clear();
  given.balance_classes = true;
  EXPECT_EQ(checkpoint_flags(given).at("--class-weights"), "balanced");
}

TEST(OptionTable, OnlySomeOptionsMustKeepTheirValueOnAResume) {
  EXPECT_TRUE(same_fixed_values({{"--init", "a"}, {"--lr", "1"}}, {{"--init", "a"}}));
  EXPECT_FALSE(same_fixed_values({{"--init", "a"}}, {{"--init", "b"}}));
  EXPECT_FALSE(same_fixed_values({}, {{"--init", "a"}}));
}

TEST(OptionTable, ASearchRefusesTheOptionsThatOnlyTrainTakes) {
  TuneOptions given;
  given.cv = 3;
  EXPECT_NO_THROW(validate(static_cast<const TrainOptions&>(given)));
  EXPECT_EQ(
      error_from([&] { validate(given); }),
      "--cv is for `sprat train`, not for a search.\nA search sets rows aside for its score.");
}

}  // namespace
}  // namespace sprat::options
