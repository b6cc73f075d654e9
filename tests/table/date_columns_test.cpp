// What a column's dates say together: their order, century and clock.
#include <fmt/core.h>

#include "reading.h"
#include "table/values.h"

namespace sprat::test {
namespace {

double utc(std::string_view text) { return table::parse_date(text, DateOrder::day_first).value(); }

/// The first and last of the years from `first` to `last`, once they are written with two digits.
std::pair<int, int> years_read(int first, int last, const std::string& name = "x") {
  const auto cell = [&](int row) { return fmt::format("25/06/{:02}", (first + row) % 100); };
  const Numbers dates = read_cells(cells_of(last - first + 1, cell), {}, name).numbers(0);
  return {table::civil_time(dates.front().value()).year,
          table::civil_time(dates.back().value()).year};
}

TEST(Century, KeepsAColumnsYearsTogetherAndOutOfTheFuture) {
  for (const auto& span : {std::pair{1938, 1999},
                           {1945, 1960},
                           {1925, 2005},
                           {1950, 2024},
                           {2010, 2024},
                           {1995, 2038},
                           {2020, 2055}})
    EXPECT_EQ(years_read(span.first, span.second), span);
  EXPECT_EQ(years_read(1920, 1955, "birth_date"), std::pair(1920, 1955));
  EXPECT_EQ(years_read(2001, 2020, "DOB"), std::pair(2001, 2020));
  EXPECT_EQ(years_read(2045, 2075, "maturity"), std::pair(2045, 2075));
}

TEST(Century, DrawsAWarningWhereItRunsFarAhead) {
  const Strings cells = cells_of(30, [](int row) { return fmt::format("25/06/{}", 25 + row); });
  EXPECT_THAT(read_cells(cells).warning("ambiguous_date"), HasSubstr("1900s"));
  EXPECT_EQ(read_cells(cells, {}, "expiry").codes(), Strings{});
}

TEST(Order, MakesMonthsOfWhatRepeatsYearAfterYear) {
  const auto quarters = [](const char* format) {
    return read_cells(cells_of(12, [&](int row) {
      return fmt::format(fmt::runtime(format), 1 + row % 4 * 3, 2019 + row / 4);
    }));
  };
  for (const char* format : {"{}/1/{}", "01/{:02}/{}"}) {
    EXPECT_EQ(quarters(format).numbers(0)[5], utc("2020-04-01")) << format;
    EXPECT_EQ(quarters(format).codes(), Strings{}) << format;
  }
  const Reading year =
      read_cells(cells_of(12, [](int row) { return fmt::format("{}/1/2020", row + 1); }));
  EXPECT_EQ(year.numbers(0)[11], utc("2020-12-01"));
  EXPECT_EQ(year.codes(), Strings{"ambiguous_date"});
}

TEST(CompactDates, NeedANameOrManyValues) {
  EXPECT_EQ(read_cells({"20240305", "20231130"}, {}, "order_date").numbers(0)[0],
            utc("2024-03-05"));
  EXPECT_EQ(read_cells({"202403", "202311"}, {}, "Month").numbers(0)[1], utc("2023-11-01"));
  const Strings stamps =
      cells_of(12, [](int row) { return fmt::format("2024{:02}05103000", row + 1); });
  EXPECT_EQ(read_cells(stamps).numbers(0)[2], utc("2024-03-05 10:30"));

  const Strings counter = cells_of(20, [](int row) { return std::to_string(20240301 + row); });
  EXPECT_EQ(read_cells(counter)[0].kind, ColumnKind::number);
  EXPECT_EQ(read_cells({"202403", "202311"})[0].kind, ColumnKind::number);
  EXPECT_EQ(read_cells({"20240305", "20240399"}, {}, "date")[0].kind, ColumnKind::number);
}

TEST(CompactDates, MayHaveBeenFloats) {
  EXPECT_EQ(read_cells({"20240305.0", "", "20231130.0"}, {}, "date").numbers(0),
            (Numbers{utc("2024-03-05"), none, utc("2023-11-30")}));
}

TEST(CompactDates, UnderADatesNameMayHaveAnyOrderThatTheyShow) {
  const auto dates = [](const char* form, int year) {
    return cells_of(28, [&](int row) {
      return fmt::format(fmt::runtime(form), row + 1, row % 12 + 1, year + row % 2);
    });
  };
  for (const char* form :
       {"{2}{1:02}{0:02}", "{0:02}{1:02}{2}", "{1:02}{0:02}{2}", "{0}{1:02}{2}"}) {
    for (const auto& [year, wanted] :
         {std::pair{54, "1954-03-03"}, {15, "2015-03-03"}, {2015, "2015-03-03"}}) {
      const Reading result = read_cells(dates(form, year), {}, "start_date");
      EXPECT_EQ(result.numbers(0).at(2), utc(wanted)) << form;
      EXPECT_EQ(result.numbers(0).at(14), utc(wanted) + 12 * table::seconds_per_day) << form;
      EXPECT_EQ(result.codes(), Strings{}) << form;
    }
  }
  EXPECT_EQ(read_cells(dates("{2}{1:02}{0:02}", 15), {}, "time")[0].kind, ColumnKind::number);
  const Strings counter = cells_of(20, [](int row) { return std::to_string(100101 + row); });
  EXPECT_EQ(read_cells(counter, {}, "candidate")[0].kind, ColumnKind::number);
}

TEST(Periods, AndRarerSpellingsAreDates) {
  EXPECT_EQ(read_cells({"2024M03", "2024 Mar", "2021-W01", "25. 3. 2024", "20240305-143000",
                        "March 5, 2024 at 2:30 PM"})
                .numbers(0),
            (Numbers{utc("2024-03-01"), utc("2024-03-01"), utc("2021-01-04"), utc("2024-03-25"),
                     utc("2024-03-05 14:30"), utc("2024-03-05 14:30")}));
}

TEST(MonthsWithTwoDigits, AreYearsUnlessTheyAreDays) {
  EXPECT_EQ(read_cells({"Jan-20", "Feb-21"}).numbers(0)[1], utc("2021-02-01"));
  const Strings days = cells_of(31, [](int row) { return fmt::format("Jan-{:02}", row + 1); });
  EXPECT_EQ(read_cells(days).labels(0), days);
}

TEST(Clock, IsLocalThroughSummerTime) {
  const Numbers nine = {utc("2024-01-10 09:00"), utc("2024-07-10 09:00")};
  EXPECT_EQ(read_cells({"2024-01-10T09:00+01:00", "2024-07-10T09:00+02:00"}).numbers(0), nine);
  EXPECT_EQ(read_cells({"2024-01-10T09:00+00:00", "2024-07-10T09:00+01:00"}).numbers(0), nine);
  EXPECT_EQ(read_cells({"2024-01-10T09:00-05:00", "2024-07-10T09:00+09:00"}).numbers(0), nine);
  EXPECT_EQ(read_cells({"2024-01-10T09:00+08:00", "2024-07-10T01:00Z"}).numbers(0), nine);
  EXPECT_EQ(
      read_cells({"2024-01-10T10:00+01:00", "2024-07-10T11:00+02:00"}, {.rules = 1}).numbers(0),
      nine);
}

}  // namespace
}  // namespace sprat::test
