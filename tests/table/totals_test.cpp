// Rows that add up other rows.
#include <fmt/core.h>

#include "base/random.h"
#include "reading.h"

namespace sprat::test {
namespace {

/// A report of shops, with what is owed to each sum so far.
struct SalesReport {
  struct Sums {
    std::size_t rows = 0;
    std::size_t units = 0;
    double paid = 0;

    std::string line(std::string_view label) const {
      return fmt::format("{},{},{:.2f}\n", label, units, paid);
    }
    std::string means(std::string_view label) const {
      const auto count = static_cast<double>(rows);
      return fmt::format("{},{:.1f},{:.0f}\n", label, static_cast<double>(units) / count,
                         paid / count);
    }
  };

  /// Their lines. The amounts are rounded, so the sums are not quite those of the cells.
  std::string shops(std::size_t count, std::string_view label = "shop") {
    std::string text;
    for (group = {}; group.rows < count;) {
      const Sums own = {1, 1 + random.below(80), random.uniform(5, 700)};
      text += own.line(label);
      for (Sums* sums : {&group, &all})
        *sums = {sums->rows + 1, sums->units + own.units, sums->paid + own.paid};
    }
    return text;
  }

  void expect_only_shops(const std::string& body) const {
    SCOPED_TRACE(body.substr(0, 300));
    const Reading result = read("shop,units,paid\n" + body);
    ASSERT_EQ(result.table.rows, all.rows);
    double units = 0;
    for (const auto cell : result.numbers(1)) units += cell.value_or(0);
    EXPECT_EQ(units, all.units);
  }

  Random random{7};
  Sums group;
  Sums all;
};

TEST(Totals, AreKnownByTheirNumbersUnderAnyLabel) {
  for (const char* label : {"Total", "ZWISCHENSUMME", "华北小计", "Итого:", "", "Kopā", "shop"}) {
    for (const std::size_t size : {6, 40, 700}) {
      SalesReport report;
      std::string body;
      for (std::size_t group = 0; group < 3; ++group) {
        body += report.shops(size + group);
        body += report.group.line(label);
      }
      report.expect_only_shops(body + report.all.line(label));
    }
  }
}

TEST(Totals, MayStandAboveTheirRows) {
  for (const char* label : {"North total", "North"}) {
    SalesReport report;
    std::string body;
    for (const std::size_t size : {9, 1, 3, 12, 5}) {
      const std::string shops = report.shops(size);
      body += report.group.line(label) + shops;
    }
    report.expect_only_shops(body + report.all.line("Grand total"));
    report.expect_only_shops(report.all.line("Grand total") + body);
  }
}

TEST(Totals, MayBeMeans) {
  SalesReport report;
  const std::string body = report.shops(500);
  report.expect_only_shops(body + report.all.means("Average"));
  report.expect_only_shops(body + report.all.line("Sum") + report.all.means("Mean"));
}

TEST(Totals, AreFoundThroughoutALongTable) {
  SalesReport report;
  std::string body;
  for (std::size_t group = 0; group < 2000; ++group) {
    body += report.shops(5 + group % 20);
    body += report.group.line(group % 2 == 0 ? "Subtotal" : "");
  }
  report.expect_only_shops(body + report.all.line("Total"));
}

TEST(Totals, LeaveNoTraceInTypesOrLines) {
  const Reading result =
      read("year,sold\n2020,310\n2021,455\nSum,765\n2022,120\n2023,90\nSum,210\n");
  EXPECT_EQ(result.numbers(0), (Numbers{2020, 2021, 2022, 2023}));
  EXPECT_EQ(result.table.place(2), "t.csv line 5");
  EXPECT_THAT(result.warning("totals_skipped"), HasSubstr("line 4 and 1 later row"));
}

TEST(Totals, AWordAloneMakesNone) {
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    Random random(seed);
    const Strings brands = {"Total", "Shell", "Average", ""};
    const Reading result = read("brand,litres,pump\n" + lines(80, [&](int) {
                                  const std::string& brand = brands[random.below(4)];
                                  const std::size_t litres = 1 + random.below(30);
                                  return fmt::format("{},{},{}", brand, litres, random.below(4));
                                }));
    EXPECT_EQ(result.table.rows, 80) << seed;
  }
  SalesReport report;
  const std::string body = report.shops(30);
  report.expect_only_shops(body + report.shops(1, "Total"));
}

TEST(Totals, NorDoesOneSmallFitInTheMiddleOfATable) {
  const auto rows_of = [](const std::string& rest) {
    return read("shop,a,b\nx,3,4\ny,5,2\nAll,8,6\n" + rest).table.rows;
  };
  EXPECT_EQ(rows_of("u,7,1\nv,2,9\nw,6,6\n"), 6);
  EXPECT_EQ(rows_of("u,7,1\nv,2,9\nAll,9,10\n"), 4);
  EXPECT_EQ(rows_of(""), 2);
}

TEST(Totals, ProportionalColumnsAreOneWitness) {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    Random random(seed);
    const auto order = [&](int) {
      const double items = std::ceil(std::exp(1 + random.normal()));
      return fmt::format("{:.2f},{:.2f},{}", 19.99 * items, 3.7981 * items, 250 * items);
    };
    EXPECT_EQ(read("net,tax,grams\n" + lines(60, order)).table.rows, 60) << seed;
  }
}

TEST(Totals, AreKeptOnRequest) {
  SalesReport report;
  const std::string text = "shop,units,paid\n" + report.shops(30);
  const Reading result = read(text + report.all.line("Total"), {.keep_totals = true});
  EXPECT_EQ(result.table.rows, 31);
  EXPECT_THAT(result.table.warnings, testing::IsEmpty());
}

TEST(Totals, SeriesAndRepeatedRowsAreNone) {
  const auto rows_of = [](const auto& line) { return read("a,b\n" + lines(24, line)).table.rows; };
  EXPECT_EQ(rows_of([](int row) { return fmt::format("{},{}", row * 150, row * 1000.5); }), 24);
  EXPECT_EQ(rows_of([](int row) { return fmt::format("{},{}", 1 << row, 3 << row); }), 24);
  EXPECT_EQ(rows_of([](int row) { return fmt::format("{},{}", 517 + row / 2, 9 - row / 2); }), 24);
}

TEST(Totals, OneThatDoesNotAddUpIsKeptWithAWarning) {
  SalesReport report;
  const Reading result = read("shop,units,paid\n" + report.shops(30) + "Total,5000,99000\n");
  EXPECT_EQ(result.table.rows, 31);
  EXPECT_THAT(result.warning("totals_kept"), HasSubstr("line 32"));
}

TEST(Totals, TheFirstRulesWentByTheLastWord) {
  const char* text = "a,b\nx,1\ny,2\nSum,3\nz,40\nTotal,7\n";
  EXPECT_EQ(read(text, {.rules = 1}).numbers(1), (Numbers{1, 2, 3, 40}));
}

}  // namespace
}  // namespace sprat::test
