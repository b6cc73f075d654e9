// The kind and the values that a column is given.
#include <fmt/core.h>

#include "reading.h"

namespace sprat::test {
namespace {

/// "0.5", "1.5", ...
Strings measurements(int count) {
  Strings cells;
  cells.reserve(count);
  for (int index = 0; index < count; ++index) cells.push_back(fmt::format("{}.5", index));
  return cells;
}

TEST(Missing, HasManySpellings) {
  const Reading result =
      read_cells({"1", "", "  ", "?", "NA", "N/A", "null", "NaN", "#N/A", "\"\""});
  EXPECT_EQ(result[0].kind, ColumnKind::number);
  EXPECT_EQ(result[0].missing, 9);
  EXPECT_EQ(result.codes(), Strings{});
  EXPECT_EQ(read_cells({"None", " ? ", "Na"}).labels(0), (Strings{"None", "", "Na"}));
}

TEST(Missing, OptionReplacesTheSpellings) {
  const ReadOptions options{.missing = Strings{"-999"}};
  Strings cells = measurements(50);
  cells[1] = "-999";
  EXPECT_EQ(read_cells(cells, options).numbers(0)[1], none);
  EXPECT_EQ(read_cells({"NA", "", "EU"}, options).labels(0), (Strings{"NA", "", "EU"}));
}

TEST(Numbers, MayCarrySignsAndSeparators) {
  EXPECT_EQ(read_cells({"$1,200.50", "($3)", "$7"}).numbers(0), (Numbers{1200.5, -3, 7}));
  EXPECT_EQ(read_cells({"1.200,5", "3,25", "1.000"}).numbers(0), (Numbers{1200.5, 3.25, 1000}));
  EXPECT_EQ(read_cells({"12%", "2.5%"}).numbers(0), (Numbers{12, 2.5}));
  EXPECT_EQ(read_cells({"12%", "2.5%"}).codes(), Strings{});
  EXPECT_THAT(read_cells({"12%", "0.5"}).warning("mixed_units"), HasSubstr("percent"));
  EXPECT_THAT(read_cells({"$1", "€2"}).warning("mixed_units"), HasSubstr("currencies"));
}

TEST(Numbers, IncludeTrueAndFalseButNotYesAndNo) {
  EXPECT_EQ(read_cells({"true", "FALSE", "", "True", "0"}).numbers(0), (Numbers{1, 0, none, 1, 0}));
  EXPECT_EQ(read_cells({"yes", "no"}).labels(0), (Strings{"yes", "no"}));
  EXPECT_EQ(read_cells({"2.5", "true", "7"}).numbers(0), (Numbers{2.5, none, 7}));
}

TEST(DecimalMark, ComesFromTheWholeColumn) {
  Strings cells(200, "1,250");
  cells.emplace_back("2,5");
  EXPECT_EQ(read_cells(cells).numbers(0)[0], 1.25);
  EXPECT_EQ(read_cells(cells)[0].format.decimal, ',');
  cells.back() = "2.5";
  EXPECT_EQ(read_cells(cells).numbers(0)[0], 1250);
  EXPECT_EQ(read_cells(cells).codes(), Strings{});
}

TEST(DecimalMark, ComesFromOtherColumnsWhereItsOwnCellsLeaveItOpen) {
  EXPECT_EQ(read("a;b\n1.250;2,5\n").numbers(0), Numbers{1250});
  EXPECT_EQ(read("a;b\n1.250;2.5\n").numbers(0), Numbers{1.25});
  const Reading both = read("a;b\n1.5;2,5\n");
  EXPECT_EQ(both.numbers(0), Numbers{1.5});
  EXPECT_EQ(both.numbers(1), Numbers{2.5});
}

TEST(DecimalMark, AmbiguityIsNamed) {
  const Reading result = read("a,b\n7,1\n\"1,250\",2\n");
  EXPECT_EQ(result.numbers(0), (Numbers{7, 1250}));
  EXPECT_EQ(result.warning("ambiguous_decimal"),
            "t.csv line 3: \"1,250\" in column \"a\" is ambiguous: its mark may be a decimal mark "
            "or a thousands separator. It was read as 1250; for 1.25, give --decimal ','.");
  EXPECT_EQ(read("a;b\n1,250;2\n").numbers(0), Numbers{1.25});
  EXPECT_THAT(read("a;b\n1.234;2\n").warning("ambiguous_decimal"), HasSubstr("read as 1.234;"));
  EXPECT_EQ(read("a,b\n1.250,2\n").codes(), Strings{});

  const Reading told = read_cells({"1,250"}, {.decimal = ','});
  EXPECT_EQ(told.numbers(0), Numbers{1.25});
  EXPECT_EQ(told.codes(), Strings{});
}

TEST(Strays, BecomeMissingWithTheFirstLine) {
  Strings cells = measurements(300);
  cells[150] = "oops";
  cells[200] = "inf";
  cells[299] = "2,5";
  const Reading result = read_cells(cells);
  EXPECT_EQ(result[0].missing, 3);
  EXPECT_EQ(result.numbers(0)[150], none);
  EXPECT_EQ(result.numbers(0)[151], 151.5);
  EXPECT_TRUE(result[0].wide.empty());
  EXPECT_THAT(result.warning("stray_values"),
              HasSubstr("line 152: \"oops\" in column \"x\" is not a number and was read as "
                        "missing, like 2 later cells."));
}

TEST(Strays, FrequentPlaceholderStillLeavesMeasurementsNumeric) {
  Strings cells = measurements(40);
  cells.insert(cells.end(), 20, "unknown");
  const Reading result = read_cells(cells);
  EXPECT_EQ(result[0].kind, ColumnKind::number);
  EXPECT_EQ(result[0].missing, 20);
  EXPECT_TRUE(result[0].levels.empty());
  EXPECT_EQ(result.codes(), Strings{"stray_values"});

  cells.insert(cells.end(), 100, "unknown");
  EXPECT_THAT(read_cells(cells).warning("mixed_column"), HasSubstr("--numeric"));
}

TEST(Strays, ManyAmongFewNumbersMakeCategories) {
  Strings cells;
  for (int index = 0; index < 10; ++index) cells.insert(cells.end(), {"2", "3", "4", "5more"});
  const Reading result = read_cells(cells);
  EXPECT_EQ(result[0].levels, (Strings{"2", "3", "4", "5more"}));
  EXPECT_THAT(result.warning("mixed_column"), HasSubstr("line 5: \"5more\""));
  EXPECT_THAT(read_cells({"1.5", "2,5", "3.5", "4,5"}).warning("mixed_column"),
              HasSubstr("decimal mark"));
}

TEST(Strays, WarningsAreCapped) {
  const auto row = [](const std::string& cell) {
    std::string text = cell;
    for (int column = 1; column < 25; ++column) text += "," + cell;
    return text + "\n";
  };
  const Reading result = read(row("1") + row("2") + row("x") + row("3") + row("4"));
  ASSERT_EQ(result.table.warnings.size(), 11);
  EXPECT_THAT(result.table.warnings.back().message, HasSubstr("15 more columns"));
}

TEST(Precision, Float32UnlessItWouldMergeValues) {
  EXPECT_EQ(read_cells({"0.1", "16777215"}).numbers(0), (Numbers{0.1F, 16777215}));
  EXPECT_EQ(read_cells({"16777216", "16777217"}).numbers(0), (Numbers{16777216, 16777217}));
  EXPECT_EQ(read_cells({"0", "-1700000001"}).numbers(0), (Numbers{0, -1700000001}));
  EXPECT_EQ(read_cells({"51.5000001", "51.5000002"}).numbers(0), (Numbers{51.5000001, 51.5000002}));
  EXPECT_EQ(read_cells({"1e-60", "2e-60"}).numbers(0), (Numbers{1e-60, 2e-60}));
  EXPECT_EQ(read_cells({"1", "1e300"}).numbers(0), (Numbers{1, 1e300}));
}

TEST(Precision, CodesAreCategories) {
  const Strings long_codes = {"9007199254740992", "9007199254740993"};
  EXPECT_EQ(read_cells(long_codes).labels(0), long_codes);
  EXPECT_EQ(read_cells({"08123", "8123"}).labels(0), (Strings{"08123", "8123"}));
  EXPECT_EQ(read_cells({"007", "1.5"}).numbers(0), (Numbers{7, 1.5}));

  Strings cells(40, "5");
  cells[7] = "05";
  EXPECT_THAT(read_cells(cells).warning("mixed_column"), HasSubstr("line 9: \"05\""));
}

TEST(Dates, AreExactSeconds) {
  const Reading result = read_cells({"2024-03-05 00:00:01", "", "2024-03-05 00:00:02"});
  EXPECT_EQ(result[0].kind, ColumnKind::date);
  EXPECT_EQ(result.numbers(0), (Numbers{1709596801, none, 1709596802}));
}

TEST(Dates, OrderComesFromTheWholeColumn) {
  constexpr double day = 86'400;
  Strings cells(200, "02/01/1970");
  EXPECT_EQ(read_cells(cells).numbers(0)[0], day);
  EXPECT_THAT(read_cells(cells).warning("ambiguous_date"), HasSubstr("--date-order month-first"));
  EXPECT_EQ(read_cells(cells, {.date_order = DateOrder::month_first}).numbers(0)[0], 31 * day);
  EXPECT_EQ(read_cells(cells, {.date_order = DateOrder::day_first}).codes(), Strings{});

  cells.emplace_back("01/13/1970");
  EXPECT_EQ(read_cells(cells).numbers(0)[0], 31 * day);
  EXPECT_EQ(read_cells(cells).codes(), Strings{});
  cells.emplace_back("13/01/1970");
  EXPECT_EQ(read_cells(cells).codes(), (Strings{"stray_values", "ambiguous_date"}));

  EXPECT_EQ(read("from,to\n02/01/1970,02/13/1970\n").numbers(0), Numbers{31 * day});
}

TEST(Dates, ATwoDigitYearThatMayComeFirstDrawsAWarning) {
  const Strings cells = {"24-01-01", "24-01-15", "24-02-28", "25-03-09"};
  EXPECT_THAT(read_cells(cells).warning("ambiguous_date"), HasSubstr("--date-order year-first"));
  const Reading told = read_cells(cells, {.date_order = DateOrder::year_first});
  EXPECT_EQ(told.numbers(0)[1], 1705276800);  // 2024-01-15
  EXPECT_EQ(told.codes(), Strings{});
  EXPECT_EQ(read_cells({"01-01-24", "15-01-24", "28-02-24", "09-03-25"}).codes(), Strings{});
}

TEST(Categories, ACellThatSwallowedRowsDrawsAWarning) {
  EXPECT_THAT(read("a,b,c\n1,x,5\n2,\",6\n3,y,7\n4,y,8\n5,\",9\n").warning("rows_in_cell"),
              HasSubstr("line 3"));
}

TEST(Header, ThreeRisingNumbersBesideANameAreNames) {
  std::string text = "400,450,500,class\n";
  for (int row = 0; row < 30; ++row) text += row % 2 == 0 ? "0.9,0.1,0.4,a\n" : "0.2,0.3,0.5,b\n";
  const Reading result = read(text);
  EXPECT_TRUE(result.layout.has_header);
  EXPECT_EQ(result.codes(), Strings{"header_guessed"});
}

TEST(Categories, AreTrimmedAndKeepTheirSpelling) {
  const Reading result = read_cells({" b", "'-1'", "b\u00a0", "\" b \"", std::string("b\0", 2)});
  EXPECT_EQ(result[0].levels, (Strings{"b", "'-1'"}));
  EXPECT_EQ(result.codes(), Strings{});
}

TEST(Categories, LookAlikesAreNamed) {
  for (const char* twin : {"CAFé", "Café.", "Cafe\u0301", "Ｃafé"}) {
    const Reading result = read_cells({"Café", "tea", twin});
    EXPECT_EQ(result[0].levels.size(), 3);
    EXPECT_THAT(result.warning("similar_categories"), HasSubstr("line 4")) << twin;
  }
  for (const char* twin : {"New\u00a0York", "New  York", "New\u3000York"}) {
    EXPECT_THAT(read_cells({"New York", "Rome", twin}).warning("similar_categories"),
                HasSubstr("line 4"));
  }
  for (const char* twin : {"Sheriff\u2019s A-Z", "Sheriff's A\u2013Z"}) {
    EXPECT_THAT(read_cells({"Sheriff's A-Z", "Rome", twin}).warning("similar_categories"),
                HasSubstr("line 4"));
  }
  EXPECT_EQ(read_cells({"a", "A", "pé", "pè", "a b", "ab"}).codes(), Strings{});
}

TEST(Options, SetAColumnsKind) {
  const Reading result = read("a,b,c\n007,1,19700102\n008,2,19700103\n",
                              {.numeric = {"a"}, .categorical = {"2"}, .dates = {"c"}});
  EXPECT_EQ(result.numbers(0), (Numbers{7, 8}));
  EXPECT_EQ(result.labels(1), (Strings{"1", "2"}));
  EXPECT_EQ(result.numbers(2), (Numbers{86'400, 172'800}));
  EXPECT_EQ(read_cells({"p", "q", "3"}, {.numeric = {"x"}}).numbers(0), (Numbers{none, none, 3}));
  EXPECT_THAT(read_error("a,b\nx,1\n", {.numeric = {"a"}}), HasSubstr("\"a\" should hold numbers"));
  EXPECT_THAT(read_error("a,b\nx,1\n", {.numeric = {"a"}, .dates = {"1"}}),
              HasSubstr("both --numeric and --dates"));
}

TEST(Labels, KeepTheirSpellingWhenReadAgain) {
  ThreadPool pool(1);
  const auto reader = table::Data("t.csv", "a,y\n1,1.0\n2, 1\n3,NA\n4,true\n").open({}, pool);
  reader->read();
  const table::Column labels = reader->read_as_category(1);
  EXPECT_EQ(labels.name, "y");
  EXPECT_EQ(labels.levels, (Strings{"1.0", "1", "true"}));
  EXPECT_EQ(labels.codes[2], table::missing_code);
  EXPECT_EQ(labels.missing, 1);
}

TEST(Dates, TimesOfDayAndDatesDoNotMix) {
  const Reading dates = read_cells({"1970-01-02", "1970-01-03", "09:30", "1970-01-02 00:01"});
  EXPECT_EQ(dates.numbers(0), (Numbers{86400, 172800, none, 86460}));
  EXPECT_THAT(dates.warning("stray_values"),
              HasSubstr("line 4: \"09:30\" in column \"x\" is not a date"));

  const Reading times = read_cells({"00:01", "2024-01-02", "00:02", "1:00 AM"});
  EXPECT_EQ(times.numbers(0), (Numbers{60, none, 120, 3600}));
  EXPECT_THAT(times.warning("stray_values"), HasSubstr("is not a time"));
}

TEST(Codes, LongTimestampsAreNumbersAndOtherUniqueCodesDrawAWarning) {
  const auto cells = [](std::string_view start) {
    Strings result;
    for (int row = 10; row < 40; ++row) result.push_back(fmt::format("{}{}", start, row));
    return result;
  };
  const Reading microseconds = read_cells(cells("17000000000000"));
  EXPECT_EQ(microseconds.numbers(0).at(1), 1700000000000011);
  EXPECT_EQ(microseconds.codes(), Strings{});
  EXPECT_EQ(read_cells(cells("17000000000000000"))[0].kind, ColumnKind::number);
  EXPECT_EQ(read_cells(cells("17000000000000"), {}, "event_id")[0].kind, ColumnKind::category);

  for (const char* start : {"000", "41110000000000"}) {
    EXPECT_THAT(read_cells(cells(start)).warning("digits_ignored"), HasSubstr("--numeric"));
    EXPECT_EQ(read_cells(cells(start), {}, "order_no").codes(), Strings{});
  }
}

}  // namespace
}  // namespace sprat::test
