// The target, the task and the inputs, where nobody names them.
#include <cmath>

#include "train/fixture.h"

namespace sprat::test {
namespace {

class Choices : public Training {
 protected:
  Choices() { be_brief(); }

  /// `make_row(row, random)` for each row.
  static std::string table_of(const std::string& header, std::size_t rows, const auto& make_row) {
    std::size_t row = 0;
    return generate(header, rows, [&](Random& random) { return make_row(row++, random); });
  }

  bool uses_first(const std::string& table) {
    return train_on(table).model.summary().columns[0].used;
  }

  static std::string under(const std::string& header) {
    return generate(header, 40, [](Random& random) {
      std::string row = std::to_string(random.below(2));
      for (int column = 0; column < 2; ++column) row += fmt::format(",{}", random.below(3));
      return row;
    });
  }

  /// With `counts[k]` rows whose target is `first + k`.
  Task task_of(const std::string& name, int first, const std::vector<int>& counts) {
    std::string table = "x," + name + "\n";
    for (const int count : counts) {
      for (int row = 0; row < count; ++row) table += fmt::format("{}.5,{}\n", row % 7, first);
      ++first;
    }
    return train_on(table).model.summary().task;
  }

  std::string file_of(const std::string& table) {
    train_on(table).model.save(scratch.path("model"));
    return read_file(scratch.path("model"));
  }
};

TEST_F(Choices, TheTargetIsKnownByItsName) {
  for (const auto& [header, target] : {std::pair{"a,Label,b", "Label"},
                                       {"y,x1,x2", "y"},
                                       {"a,outcome,b", "outcome"},
                                       {"class,f1,f2", "class"},
                                       {"x,y,z", "z"},
                                       {"label,a,target", "target"},
                                       {"class,age,survived", "survived"}}) {
    const TrainResult result = train_on(under(header));
    EXPECT_EQ(result.model.summary().target, target);
    EXPECT_EQ(warned(result.report.warnings, "target_guessed"), "") << header;
  }
  EXPECT_THAT(warned(train_on(under("age,class,fare")).report.warnings, "target_guessed"),
              HasSubstr("\"fare\" was taken for the target, but it could be \"class\""));
  for (const char* header : {"a,Survived,b", "y,x,height"})
    EXPECT_NE(warned(train_on(under(header)).report.warnings, "target_guessed"), "") << header;
  EXPECT_THAT(refusal(under("label,target,a")), HasSubstr("\"label\" and \"target\""));
  options.ignore = {"label"};
  EXPECT_EQ(train_on(under("label,a,b")).model.summary().target, "b");
}

TEST_F(Choices, ACountIsAQuantity) {
  EXPECT_EQ(task_of("y", 0, {90, 110, 65, 25, 8, 2}), Task::regression);
  EXPECT_EQ(task_of("y", 0, {140, 45, 9, 2}), Task::regression);
  EXPECT_EQ(task_of("y", 0, {140, 45, 6, 5}), Task::classification);
  EXPECT_EQ(task_of("n_faults", 0, {30, 30, 30}), Task::regression);
  EXPECT_EQ(task_of("y", 0, {90, 30, 3}), Task::classification);
  EXPECT_EQ(task_of("y", 1, {90, 110, 65, 25, 2}), Task::classification);
  EXPECT_EQ(task_of("y", 0, {40, 40, 40, 40, 40}), Task::classification);
  EXPECT_EQ(task_of("y", 0, {90, 10, 80, 5, 2}), Task::classification);
  EXPECT_EQ(task_of("severity", 0, {90, 110, 65, 25, 8, 2}), Task::classification);
}

TEST_F(Choices, ACounterIsAnInputIfTheTargetFollowsIt) {
  const auto counted = [&](const std::string& name, const auto& target) {
    return uses_first(table_of(name + ",noise,y", 100, [&](std::size_t row, Random& random) {
      const double noise = random.normal();
      return fmt::format("{},{:.3f},{}", row + 1, noise, target(static_cast<double>(row), random));
    }));
  };
  const auto trend = [](double row, Random& random) { return row + 5 * random.normal(); };
  EXPECT_TRUE(counted("load", trend));
  EXPECT_TRUE(counted("load", [](double row, Random&) { return row * row; }));
  EXPECT_TRUE(counted("dose_mg", [](double row, Random&) { return row > 60 ? "dead" : "alive"; }));
  EXPECT_TRUE(counted("No. of layers", trend));
  EXPECT_TRUE(counted("x", [](double row, Random&) { return std::sin(row / 2); }));
  EXPECT_TRUE(uses_first(table_of(
      "x,y", 60, [](std::size_t row, Random&) { return fmt::format("{},{}", row, row > 35); })));
  EXPECT_FALSE(counted("line", trend));
  EXPECT_FALSE(counted("load", [](double, Random& random) { return random.normal(); }));
}

TEST_F(Choices, ACounterMayMatterWithinGroups) {
  const auto with_slope = [&](double slope) {
    return uses_first(table_of("mg,batch,y", 80, [&](std::size_t row, Random& random) {
      const double effect = slope * static_cast<double>(row) + (row < 40 ? 0 : 50);
      return fmt::format("{},{},{:.1f}", row, "ab"[row / 40], effect + 3 * random.normal());
    }));
  };
  EXPECT_TRUE(with_slope(1));
  EXPECT_FALSE(with_slope(0));
}

TEST_F(Choices, ARowNumberInASortedFileIsNone) {
  for (const std::size_t first : {0, 1, 5001}) {
    double sum = 0;
    EXPECT_FALSE(uses_first(table_of("k,x,y", 100, [&](std::size_t row, Random& random) {
      sum -= std::log(random.uniform(0.001, 1));
      return fmt::format("{},{:.3f},{:.2f}", first + row, random.normal(), sum);
    })));
    EXPECT_FALSE(uses_first(table_of("k,x,y", 90, [&](std::size_t row, Random& random) {
      return fmt::format("{},{:.3f},{}", first + row, random.normal(), "cab"[row / 30]);
    })));
  }
  double size = 0;
  EXPECT_FALSE(uses_first(table_of("k,size,y", 100, [&](std::size_t row, Random& random) {
    size -= std::log(random.uniform(0.001, 1));
    return fmt::format("{},{:.3f},{:.2f}", row, size, size + 5 * random.normal());
  })));
}

TEST_F(Choices, FrequentValuesAmongSingleOnesAreKept) {
  const auto with = [&](const char* prefix, std::size_t every) {
    return uses_first(table_of("payee,x,y", 400, [&](std::size_t row, Random& random) {
      const std::size_t payee = row % every == 0 ? 0 : row;
      return fmt::format("{}{},{:.3f},{}", prefix, payee, random.normal(), row % 3);
    }));
  };
  EXPECT_TRUE(with("p", 10));
  EXPECT_TRUE(with("paid to the shop at ", 10));
  EXPECT_FALSE(with("p", 150));
  options.plain = true;
  EXPECT_FALSE(with("p", 10));
}

TEST_F(Choices, RowsThatAreLeftOutShapeNothing) {
  options.weight_column = "w";
  const std::string header = "x,same,kind,w,y";
  const std::string rows = table_of("", 60, [](std::size_t row, Random& random) {
    return fmt::format("{:.3f},7,{},1,{}", random.normal(), "ab"[row % 2], row % 3);
  });
  const std::string others = "900,8,b,0,0.5\n-40,9,c,0,17\n55,1,c,1,\n";
  EXPECT_EQ(file_of(header + "\n" + others + rows + others), file_of(header + "\n" + rows));
  options.class_weights = {{"17", 2}};
  EXPECT_THAT(train_on(header + "\n" + others + rows).model.summary().labels,
              ElementsAre("0", "1", "2"));
}

TEST_F(Choices, AValueOfOneRowIsNotStored) {
  std::string table = table_of("name,x,pay", 99, [](std::size_t row, Random& random) {
    const std::string name = row % 3 == 0 ? fmt::format("Secret{}", row) : "withheld";
    return fmt::format("{},{}.25,{}", name, 1000 + 37 * row, 2000 + random.below(900));
  });
  table += "withheld,1.5,987654\nwithheld,99999.5,2500\n";
  EXPECT_THAT(file_of(table), AllOf(HasSubstr("withheld"), Not(HasSubstr("Secret")),
                                    Not(HasSubstr("987654")), Not(HasSubstr("2813.25"))));
  EXPECT_THAT(predict(Model::load(scratch.path("model")), table).warnings, IsEmpty());
  options.plain = true;
  EXPECT_THAT(file_of(table), AllOf(HasSubstr("withheld"), Not(HasSubstr("Secret"))));
  const TrainResult plain = train_on(table);
  EXPECT_THAT(warned(plain.report.warnings, "single_values"), HasSubstr("33 values"));
  EXPECT_THAT(predict(plain.model, table).warnings, IsEmpty());
}

TEST_F(Choices, NorIsAnIdentifierThatWasEnteredTwice) {
  const std::string table = table_of("name,x,y", 200, [](std::size_t row, Random& random) {
    const std::string name = row % 10 == 9 ? "withheld" : fmt::format("Secret{}", row % 190);
    return fmt::format("{},{:.3f},{}", name, random.normal(), row % 2);
  });
  EXPECT_THAT(file_of(table), AllOf(HasSubstr("withheld"), Not(HasSubstr("Secret"))));
}

}  // namespace
}  // namespace sprat::test
