// A model's format decides how each cell is read.
#include "reading.h"
#include "table/values.h"

namespace sprat::test {
namespace {

/// Reads `cells` as a model of `training` would, and expects each to be the same alone.
Reading read_like(const Strings& training, const Strings& cells, bool other_locale = false,
                  const ReadOptions& options = {}) {
  const Reading trained = read_cells(training);
  const std::vector<table::ColumnRequest> requests = {{.kind = trained[0].kind,
                                                       .format = trained[0].format,
                                                       .other_locale = other_locale,
                                                       .lenient = true},
                                                      {}};
  const auto read_some = [&](std::span<const std::string> some) {
    std::string text = "x\tother\n";
    for (const std::string& cell : some) text += cell + "\t1\n";
    ReadOptions with_header = options;
    with_header.header = true;
    return read(text, with_header, nullptr, requests);
  };
  Reading together = read_some(cells);
  for (std::size_t row = 0; row < cells.size() && !together[0].is_coded(); ++row)
    EXPECT_EQ(read_some({&cells[row], 1}).numbers(0)[0], together.numbers(0)[row]) << cells[row];
  return together;
}

double at(std::string_view text) { return table::parse_date(text, DateOrder::day_first).value(); }

TEST(FixedFormat, HasItsDecimalMark) {
  const Reading result = read_like({"1,5", "2,5"}, {"1.250", "1,250", "2.5"});
  EXPECT_EQ(result.numbers(0), (Numbers{1250, 1.25, 2.5}));
  EXPECT_THAT(result.warning("ambiguous_decimal"), HasSubstr("--decimal '.'"));
  EXPECT_EQ(read_like({"1,5"}, {"1.250"}).codes(), Strings{});
  EXPECT_EQ(read_like({"1,5"}, {"1.250"}, false, {.decimal = '.'}).numbers(0), Numbers{1.25});
}

TEST(FixedFormat, InAnotherLocaleKnowsWhetherTheNumbersWereWhole) {
  EXPECT_EQ(read_like({"0.5"}, {"1,250", "1.250"}, true).numbers(0), (Numbers{1.25, 1.25}));
  EXPECT_EQ(read_like({"900"}, {"1,250", "1.250"}, true).numbers(0), (Numbers{1250, 1250}));
}

TEST(FixedFormat, OfWholeNumbersKnowsThatItHasNoMark) {
  const auto semicolons = [](const std::string& training, const std::string& cell) {
    const table::ColumnRequest request = {.kind = ColumnKind::number,
                                          .format = read("a;b\n" + training + ";1\n")[0].format};
    return read("a;b\n" + cell + ";1\n", {}, nullptr, {request, {}}).numbers(0);
  };
  EXPECT_EQ(semicolons("900", "1.250"), Numbers{1250});
  EXPECT_EQ(semicolons("9", "1,250"), Numbers{1.25});
  EXPECT_EQ(semicolons("900.5", "1.250"), Numbers{1.25});
}

TEST(FixedFormat, NamesPercentSignsThatOnlySomeCellsHave) {
  EXPECT_THAT(read_like({"5%"}, {"50%", "0.5"}).warning("mixed_units"), HasSubstr("percent"));
}

TEST(FixedFormat, ConvertsOrNamesOtherUnits) {
  const Strings masses = {"1 kg", "2 kg", "3 kg"};
  const Reading grams = read_like(masses, {"4 kg", "5", "250 g", "<1 kg"});
  EXPECT_EQ(grams.numbers(0), (Numbers{4, 5, 0.25, 0.5}));
  EXPECT_THAT(grams.warning("format_changed"), HasSubstr("\"250 g\" in column \"x\""));
  EXPECT_THAT(read_like(masses, {"4 m"}).warning("stray_values"), HasSubstr("number of \"kg\""));
  EXPECT_EQ(read_like({"1", "2"}, {"4 kg", "5k"}).numbers(0), (Numbers{none, none}));
  EXPECT_THAT(read_like({"$1"}, {"$2", "3 €"}).warning("format_changed"), HasSubstr("is in €"));
  EXPECT_THAT(read_like(masses, {"$2"}).warning("format_changed"), HasSubstr("was in kg"));
  EXPECT_EQ(read_like({"$1"}, {"2", "USD 3", "$2k"}).codes(), Strings{});
}

TEST(FixedFormat, KnowsWhatADashAndNaMeant) {
  EXPECT_EQ(read_like({"$ -", "$5"}, {"-"}).numbers(0), Numbers{0});
  EXPECT_EQ(read_like({"4", "5"}, {"-", "(3)"}).numbers(0), (Numbers{none, -3}));
  EXPECT_EQ(read_like({"EU", "NA"}, {"NA"}).labels(0), Strings{"NA"});
  EXPECT_EQ(read_like({"red", "NA"}, {"EU", "NA"}).labels(0), (Strings{"EU", ""}));
}

TEST(FixedFormat, RefusesOnlyAColumnOfSomethingElse) {
  EXPECT_EQ(read_like({"1", "2"}, {"unknown", "unknown", "tbd"}).codes(), Strings{"stray_values"});
  EXPECT_THAT(error_from([] {
                read_like({"1", "2"}, {"red", "green", "blue", "pink"});
              }),
              HasSubstr("should hold numbers"));
}

TEST(FixedFormat, HasItsOrderOfDates) {
  const Reading result = read_like({"12/25/2020"}, {"03/04/2021", "25/12/2021"});
  EXPECT_EQ(result.numbers(0), (Numbers{at("2021-03-04"), at("2021-12-25")}));
  EXPECT_THAT(result.warning("format_changed"), HasSubstr("--date-order day-first"));
}

TEST(FixedFormat, WithNoOrderOfDatesTakesOneFromTheFile) {
  const table::ColumnRequest iso = {.kind = ColumnKind::date,
                                    .format = read_cells({"2020-12-25"})[0].format};
  const auto first = [&](const std::string& rows, const Strings& warnings) {
    const Reading result = read("a,b\n" + rows, {}, nullptr, {iso, iso});
    EXPECT_EQ(result.codes(), warnings) << rows;
    return result.numbers(0)[0];
  };
  EXPECT_EQ(first("10/11/2024,\n3/4/2024,\n12/25/2024,\n", {}), at("2024-10-11"));
  EXPECT_EQ(first("3/4/2024,\n25/12/2024,\n", {}), at("2024-04-03"));
  EXPECT_EQ(first("10/11/2024,12/25/2024\n", {}), at("2024-10-11"));
  EXPECT_EQ(first("3/4/2024,25/12/2024\n", {}), at("2024-04-03"));
  EXPECT_EQ(first("10/11/2024,\n3/4/2024,\n", {"ambiguous_date"}), at("2024-10-11"));
  EXPECT_EQ(first("10/11/2024,\n03/04/2024,\n", {"ambiguous_date"}), at("2024-11-10"));
}

TEST(FixedFormat, HasItsCentury) {
  EXPECT_EQ(read_like({"25/12/41", "25/12/88"}, {"25/12/50"}).numbers(0)[0], at("1950-12-25"));
  EXPECT_EQ(read_like({"1941-12-25", "1988-12-25"}, {"25/12/50"}).numbers(0)[0], at("1950-12-25"));
  EXPECT_EQ(read_like({"25/12/20", "25/12/24"}, {"25/12/50"}).numbers(0)[0], at("2050-12-25"));
}

TEST(FixedFormat, HasItsClock) {
  const Strings cells = {"2024-05-01 09:00", "2024-05-01T01:00Z", "2024-05-01T09:00+08:00"};
  const double nine = at("2024-05-01 09:00");
  const double one = at("2024-05-01 01:00");
  EXPECT_EQ(read_like({"2024-01-01T00:00+08:00"}, cells).numbers(0), (Numbers{nine, nine, nine}));
  EXPECT_EQ(read_like({"2024-01-01T00:00Z"}, cells).numbers(0), (Numbers{nine, one, one}));
}

TEST(FixedFormat, TakesASpreadsheetsSerialNumbersForDates) {
  EXPECT_EQ(read_like({"2024-01-01"}, {"45356", "45356.75"}).numbers(0),
            (Numbers{at("2024-03-05"), at("2024-03-05 18:00")}));
}

TEST(FirstRules, LetTheFormatSettleOnlyWhatIsOpen) {
  const table::ColumnRequest comma{.kind = ColumnKind::number,
                                   .format = table::CellFormat{.decimal = ','}};
  const table::ColumnRequest point{.kind = ColumnKind::number, .format = table::CellFormat{}};
  const auto first = [&](std::string_view text, const table::ColumnRequest& second) {
    return read(text, {.rules = 1}, nullptr, {comma, second}).numbers(0)[0];
  };
  EXPECT_EQ(first("a\tb\n1,250\t0\n", point), 1.25);
  EXPECT_EQ(first("a\tb\n1,250\t0\n1.5\t0\n", point), 1250);
  // The second column shows that this file differs from the training file, or that it does not.
  EXPECT_EQ(first("a\tb\n1,250\t0.5\n", comma), 1250);
  EXPECT_EQ(first("a\tb\n1,250\t0.5\n", point), 1.25);
}

}  // namespace
}  // namespace sprat::test
