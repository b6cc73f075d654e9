// Rows in memory, through the C++ and the C interface.
#include <fmt/format.h>

#include <atomic>
#include <cmath>
#include <thread>

#include "base/text.h"
#include "sprat/c_api.h"
#include "train/counted_new.h"
#include "train/fixture.h"

namespace sprat::test {
namespace {

using Fields = std::vector<std::string>;

/// A number, a category, a date and a text, all of which matter.
Fields order(Random& random) {
  constexpr std::array words = {"late", "fine", "broken", "good", "parcel", "quick", "very", "the"};
  std::string text;
  for (int word = 0; word < 6; ++word)
    text += fmt::format("{} ", words[random.below(words.size())]);
  return {fmt::format("{:.3f}", random.normal()),
          std::array{"red", "green", "007"}[random.below(3)],
          fmt::format("2024-{:02}-{:02} 10:30:00", 1 + random.below(12), 1 + random.below(28)),
          text + "!"};
}

std::string orders(std::size_t rows, bool regression, std::uint64_t seed = 0) {
  const auto row = [&](Random& random) {
    const Fields cells = order(random);
    const double score = std::stod(cells[0]) + (cells[1] == "red" ? 1 : 0) +
                         (cells[3].find("broken") != std::string::npos ? -1 : 0);
    const std::string label = score > 0.5 ? "high" : score > -0.5 ? "middle" : "low";
    return fmt::format("{},{}", fmt::join(cells, ","),
                       regression ? fmt::format("{:.3f}", score + 0.1 * random.normal()) : label);
  };
  return generate("x,colour,when,note,y", rows, row, seed);
}

class Serving : public Training {
 protected:
  Model trained(bool regression) {
    options.epochs = 3;
    options.members = 2;
    options.read.text = {"note"};
    return train_on(orders(600, regression)).model;
  }
};

TEST_F(Serving, ARowAloneHasTheBitsOfTheSameRowInAFile) {
  const Model model = trained(true);
  ASSERT_THAT(model.inputs(), ElementsAre("x", "colour", "when", "note"));
  Random random(1);
  std::vector<Fields> rows(300);
  for (Fields& row : rows) row = order(random);
  const std::vector<Fields> odd = {{"", "NA", "", ""},
                                   {"1e9", "purple", "1990-01-01", "never seen before"},
                                   {" 1,5 ", " RED ", "25/03/2024", "BROKEN"},
                                   {"TRUE", "7", "2024-03-25T10:30:00+02:00", "\xe5\x9d\x8f"},
                                   {"unknown", "green", "soon", "?"}};
  rows.insert(rows.end(), odd.begin(), odd.end());
  std::string file = "x,colour,when,note\n";
  std::vector<Cell> cells;
  for (const Fields& row : rows) {
    file += fmt::format("\"{}\"\n", fmt::join(row, "\",\""));
    cells.insert(cells.end(), row.begin(), row.end());
  }

  const std::vector<double> expected = predict(model, file).values;
  EXPECT_EQ(model.predict_rows(cells).values, expected);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const auto own = std::span(cells).subspan(4 * row, 4);
    const RowPrediction alone = model.predict_row(own);
    EXPECT_EQ(alone.value, expected[row]) << row;
    EXPECT_EQ(alone.unusual, !model.predict_rows(own).warnings.empty()) << row;
  }
  EXPECT_TRUE(model.predict_row(std::span(cells).subspan(std::size_t{4} * 301, 4)).unusual);
}

TEST_F(Serving, ARowAllocatesNothing) {
  for (const bool regression : {true, false}) {
    const Model model = trained(regression);
    std::vector<double> probabilities(model.labels().size());
    const std::array<Cell, 4> full = {0.5, "red", "2024-05-06 07:08:09",
                                      "a very late and broken parcel"};
    const std::array<Cell, 4> gaps = {"-1.25", Cell(), "2024-05-06", ""};
    const double first = model.predict_row(full, probabilities).value;
    const std::size_t before = allocations();
    const double again = model.predict_row(full, probabilities).value;
    const bool unusual = model.predict_row(gaps, probabilities).unusual;
    EXPECT_EQ(allocations(), before);
    EXPECT_EQ(again, first);
    EXPECT_TRUE(unusual);
    static_cast<void>(model.predict_rows(full));
    EXPECT_GT(allocations(), before);
  }
}

TEST_F(Serving, ThreadsShareAModelFromItsFirstUse) {
  const Model original = trained(false);
  original.save(scratch.path("model"));
  const Model model = Model::from_bytes(read_file(scratch.path("model")));
  std::atomic<int> wrong = 0;
  std::vector<std::thread> threads;
  threads.reserve(8);
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    threads.emplace_back([&, seed] {
      Random random(seed);
      for (int row = 0; row < 100; ++row) {
        const Fields fields = order(random);
        const std::vector<Cell> cells(fields.begin(), fields.end());
        const RowPrediction alone = model.predict_row(cells);
        const Predictions table = original.predict_rows(cells);
        wrong += alone.label != table.classes[0] ||
                 static_cast<float>(alone.value) != table.probabilities[alone.label];
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(wrong, 0);
}

TEST_F(Serving, AMatrixNeedsOnlyTheInputs) {
  be_brief();
  options.ignore = {"2"};
  const Model model = train_on(generate("", 200, [](Random& random) {
                        return fmt::format("{:.3f},{:.3f},{:.3f},{:.3f}", random.normal(),
                                           random.normal(), random.normal(), random.normal());
                      })).model;
  const std::vector<double> expected = predict(model, "0.5,9,-1\n0.25,9,2\n").values;
  EXPECT_EQ(model.predict_rows(std::vector{0.5, -1.0, 0.25, 2.0}).values, expected);
  EXPECT_EQ(model.predict_rows(std::vector{0.5F, -1.0F, 0.25F, 2.0F}).values, expected);
  EXPECT_EQ(model.predict_rows(std::vector<float>()).rows, 0);
  EXPECT_THAT(error_from([&] {
                model.predict_rows(std::vector{1.0, 2.0, 3.0});
              }),
              HasSubstr("takes 2 values in each row"));
  EXPECT_THAT(error_from([&] { model.predict_row(std::vector<Cell>(3)); }),
              HasSubstr("the row has 3"));
}

TEST_F(Serving, CHasTheSameResults) {
  const Model model = trained(true);
  model.save(scratch.path("model"));
  sprat_message message;
  const std::unique_ptr<sprat_model, void (*)(sprat_model*)> loaded(
      sprat_load(scratch.path("model").c_str(), &message), sprat_free);
  ASSERT_NE(loaded, nullptr) << message.text;
  EXPECT_STREQ(sprat_input_name(loaded.get(), 2), "when");
  EXPECT_EQ(sprat_input_kind(loaded.get(), 2), SPRAT_DATE);
  EXPECT_EQ(sprat_input_name(loaded.get(), 4), nullptr);
  EXPECT_EQ(sprat_label(loaded.get(), 0), nullptr);

  std::array<sprat_cell, 4> cells = {
      {{0.5}, {0, "reddish", 3}, {0, "2024-05-06", 10}, {0, "broken", 6}}};
  PredictOptions wanted;
  wanted.interval = 0.8;
  wanted.explain = true;
  const Predictions expected =
      model.predict_rows(std::vector<Cell>{0.5, "red", "2024-05-06", "broken"}, wanted);
  double value = 0;
  ASSERT_EQ(sprat_predict_row(loaded.get(), cells.data(), 4, &value, nullptr, nullptr), SPRAT_OK);
  const std::size_t before = allocations();
  sprat_predict_row(loaded.get(), cells.data(), 4, &value, nullptr, &message);
  EXPECT_EQ(allocations(), before);
  EXPECT_EQ(value, expected.values[0]);

  double lower = 0;
  std::vector<double> contributions(4);
  const sprat_results results = {
      .interval = 0.8, .lower = &lower, .contributions = contributions.data()};
  EXPECT_EQ(sprat_predict(loaded.get(), cells.data(), 1, 4, 1, &results, &message), SPRAT_OK);
  EXPECT_EQ(lower, expected.lower[0]);
  EXPECT_EQ(contributions, expected.contributions);

  cells[1].length = 7;
  EXPECT_EQ(sprat_predict_row(loaded.get(), cells.data(), 4, &value, nullptr, nullptr),
            SPRAT_WARNING);
  EXPECT_EQ(sprat_predict(loaded.get(), cells.data(), 1, 4, 1, &results, &message), SPRAT_WARNING);
  EXPECT_STREQ(message.code, "unseen_categories");
  EXPECT_EQ(sprat_predict(loaded.get(), cells.data(), 2, 2, 1, &results, &message), SPRAT_ERROR);
  EXPECT_THAT(message.text, HasSubstr("takes 4 values"));
  EXPECT_EQ(sprat_predict_row(loaded.get(), nullptr, 4, &value, nullptr, &message), SPRAT_ERROR);
}

TEST_F(Serving, CSaysWhyAModelCannotBeLoaded) {
  sprat_message message;
  EXPECT_EQ(sprat_load_bytes("junk", 4, &message), nullptr);
  EXPECT_THAT(message.text, HasSubstr("sprat model"));
  std::string path;
  for (int part = 0; part < 400; ++part) path += "\xe5\x9d\x8f/";
  EXPECT_EQ(sprat_load(path.c_str(), &message), nullptr);
  EXPECT_EQ(printable(message.text), message.text);  // No character was cut in two.
}

}  // namespace
}  // namespace sprat::test
