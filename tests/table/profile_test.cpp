#include "table/profile.h"

#include <fmt/core.h>

#include "reading.h"

namespace sprat::test {
namespace {

/// Why a column of `cell(0)` to `cell(rows - 1)` is ignored, or "used".
template <typename Cell>
std::string decision(const std::string& name, int rows, const Cell& cell,
                     const ReadOptions& options = {}) {
  Strings cells;
  cells.reserve(rows);
  for (int row = 0; row < rows; ++row) cells.push_back(fmt::format("{}", cell(row)));
  const Reading result = read_cells(cells, options, name);
  return table::reason_to_ignore(result[0], result.table.rows).value_or("used");
}

int counter(int row) { return row + 1; }
int scattered(int row) { return 1000 + row * 37 % 101; }
std::string code(int row) { return fmt::format("C-{}", row); }

TEST(Ignore, ConstantAndEmptyColumns) {
  EXPECT_THAT(decision("x", 5, [](int) { return 7; }), HasSubstr("constant"));
  EXPECT_THAT(decision("x", 5, [](int) { return "same"; }), HasSubstr("constant"));
  EXPECT_THAT(decision("x", 5, [](int) { return "NA"; }), HasSubstr("empty"));
  EXPECT_EQ(decision("x", 5, [](int row) { return row < 2 ? "tick" : ""; }), "used");
}

TEST(Ignore, RowCounters) {
  EXPECT_THAT(decision("x", 50, counter), HasSubstr("counts the rows"));
  EXPECT_THAT(decision("No.", 5, counter), HasSubstr("counts the rows"));
  EXPECT_THAT(decision("", 5, scattered), HasSubstr("unnamed index"));
  EXPECT_EQ(decision("x", 5, counter), "used");
  EXPECT_EQ(decision("year", 50, [](int row) { return 1970 + row; }), "used");
}

TEST(Ignore, UniqueWholeNumbersOnlyUnderAnIdentifiersName) {
  for (const char* name :
       {"id", "ID", "PassengerId", "customerID", "user_id", "Order Number", "客户编号"}) {
    EXPECT_THAT(decision(name, 100, scattered), HasSubstr("identifier")) << name;
  }
  for (const char* name : {"salary", "acid", "Reynolds number", "price index", "paid"}) {
    EXPECT_EQ(decision(name, 100, scattered), "used") << name;
  }
  EXPECT_EQ(decision("store_id", 100, [](int row) { return row % 7; }), "used");
  EXPECT_EQ(decision("id", 100, [](int row) { return row + 0.5; }), "used");
}

TEST(Ignore, NeverDates) {
  const auto day = [](int row) { return fmt::format("2024-03-{:02}", row + 1); };
  EXPECT_EQ(decision("id", 30, day), "used");
  EXPECT_EQ(decision("", 30, day), "used");
}

TEST(Ignore, UniqueStringsUnlessTheTableIsTiny) {
  EXPECT_THAT(decision("x", 50, code), HasSubstr("a different value in every row"));
  EXPECT_THAT(decision("x", 50, [](int row) { return code(row % 40); }), HasSubstr("only once"));
  EXPECT_EQ(decision("x", 50, [](int row) { return code(row % 20); }), "used");
  EXPECT_EQ(decision("x", 4, code), "used");
  EXPECT_EQ(decision("x", 50, code, {.categorical = {"x"}}), "used");
}

TEST(Ignore, NotCodesWithAFrequentOne) {
  const auto padded = [](int row) { return fmt::format("0{}", row % 5 == 0 ? 100 : 100 + row); };
  EXPECT_EQ(decision("x", 100, padded), "used");
  EXPECT_EQ(read("x,y\n" + lines(100, [&](int row) { return padded(row) + ",1"; })).codes(),
            Strings{});
}

TEST(Ignore, NotFreeText) {
  EXPECT_EQ(decision("x", 30, [](int row) { return fmt::format("it broke after {} days", row); }),
            "used");
  EXPECT_EQ(
      decision("x", 30, [](int row) { return fmt::format("it broke after {} days", row % 3); }),
      "used");
}

TEST(Profile, CountsDistinctValuesAndAverages) {
  const Reading result =
      read("a,b,c,d\n1,x,,2024-01-01\n1,y,,2024-01-01\n4,x,,2024-01-02\n,,,2024-01-03\n");
  EXPECT_EQ(table::profile(result[0], 4).distinct, 2);
  EXPECT_EQ(table::profile(result[0], 4).mean, 2);
  EXPECT_EQ(table::profile(result[1], 4).distinct, 2);
  EXPECT_EQ(table::profile(result[2], 4).distinct, 0);
  EXPECT_EQ(table::profile(result[2], 4).mean, none);
  EXPECT_EQ(table::profile(result[3], 4).distinct, 3);
  EXPECT_EQ(table::profile(result[3], 4).mean, none);
}

}  // namespace
}  // namespace sprat::test
