// Numbers with bounds, units, accounting signs and grouped thousands.
#include <fmt/core.h>

#include "reading.h"

namespace sprat::test {
namespace {

TEST(Bounds, LieJustBeyondTheirNumber) {
  const Reading result = read_cells(
      {"7", "<1", "> 20", "20+", "≤3", ">=9", "<0.25", "less than 2", "65 or more", "＜４", "<-5"});
  EXPECT_EQ(result.numbers(0), (Numbers{7, 0.5, 20.5, 20.5, 3, 9, 0.245F, 1.5, 65, 3.5, -5.5}));
  EXPECT_EQ(result.codes(), Strings{});
  EXPECT_EQ(read_cells({"7", "=<3", "90以上"}).numbers(0), (Numbers{7, 3, 90}));
  EXPECT_EQ(read_cells({"1,5", "<0,5"}).numbers(0), (Numbers{1.5, 0.45F}));
  EXPECT_EQ(read_cells({"< 1 year", "1 year", "2 years", "10+ years"}).numbers(0),
            (Numbers{0.5, 1, 2, 10.5}));
}

TEST(Bounds, AloneOrAmongRangesAreLabels) {
  for (const Strings& cells : {Strings{"<=50K", ">50K"}, Strings{"<30", ">=30"},
                               Strings{"<18", "18-34", "35-64", "65+"}}) {
    const Reading result = read_cells(cells);
    EXPECT_EQ(result.labels(0), cells);
    EXPECT_EQ(result.codes(), Strings{});
  }
}

TEST(Units, StandOnEitherSide) {
  const Reading result = read_cells({"12 kg", "3.5kg", "kg 7", "1,200 KGS", "\u22122 kg"});
  EXPECT_EQ(result.numbers(0), (Numbers{12, 3.5, 7, 1200, -2}));
  EXPECT_EQ(result[0].format.unit, "kg");
  EXPECT_EQ(result.codes(), Strings{});
  EXPECT_EQ(read_cells({"1,5 m²", "20 m2", "7 sqm"}).numbers(0), (Numbers{1.5, 20, 7}));
}

TEST(Units, ThatAreUnknownNeedManyValues) {
  const auto cell = [](int row) { return fmt::format("{} bales", row); };
  EXPECT_EQ(read_cells(cells_of(12, cell)).numbers(0).at(11), 11);
  EXPECT_EQ(read_cells(cells_of(4, cell))[0].kind, ColumnKind::category);
  EXPECT_EQ(read_cells(cells_of(2, cell), {.numeric = {"x"}}).numbers(0), (Numbers{0, 1}));
}

TEST(Units, AreConvertedOrNamedWhenTheyDiffer) {
  const Reading masses = read_cells({"2 kg", "500 g", "3 kg", "4 kg"});
  EXPECT_EQ(masses.numbers(0), (Numbers{2, 0.5, 3, 4}));
  EXPECT_THAT(masses.warning("mixed_units"), HasSubstr("\"500 g\""));
  EXPECT_THAT(read_cells({"2 kg", "3 kg", "4 kg", "5"}).warning("mixed_units"),
              HasSubstr("with and without a unit"));

  Strings cells = cells_of(40, [](int row) { return fmt::format("{} °C", row); });
  cells[5] = "70 °F";
  EXPECT_EQ(read_cells(cells).numbers(0)[5], none);
  EXPECT_THAT(read_cells(cells).warning("stray_values"), HasSubstr("70 °F"));
  cells.insert(cells.end(), 30, "71 °F");
  EXPECT_THAT(read_cells(cells).warning("units_in_cells"), HasSubstr("one unit"));
}

TEST(Units, AFewAmongBareNumbersAreStrays) {
  Strings cells = cells_of(40, [](int row) { return std::to_string(row); });
  cells[3] = "500 g";
  EXPECT_EQ(read_cells(cells).numbers(0)[3], none);
}

TEST(Units, MayHavePlaceholdersAmongThem) {
  Strings cells = cells_of(20, [](int row) { return fmt::format("{} hp", row); });
  cells.insert(cells.end(), 8, "unknown");
  EXPECT_EQ(read_cells(cells).numbers(0).at(19), 19);
}

TEST(Multipliers, Scale) {
  EXPECT_EQ(read_cells({"950", "1.5k", "2M", "3m"}).numbers(0), (Numbers{950, 1500, 2e6, 3e6}));
  EXPECT_EQ(read_cells({"£2m", "£3m"}).numbers(0), (Numbers{2e6, 3e6}));
  EXPECT_EQ(read_cells({"2 m", "3 m", "4 m"}).numbers(0), (Numbers{2, 3, 4}));
  EXPECT_EQ(read_cells({"5 Lakh", "1.5 Cr", "3万"}).numbers(0), (Numbers{5e5, 1.5e7, 3e4}));
}

TEST(Multipliers, AreNotSeenInCreditsMonthsOrSeats) {
  EXPECT_EQ(read_cells({"$5.00", "$7.00 CR", "$6.00"}).numbers(0), (Numbers{5, none, 6}));
  EXPECT_EQ(read_cells({"5.00", "7.50 Cr", "6.00"}).numbers(0), (Numbers{5, none, 6}));
  for (const Strings& endings : {Strings{"", "M"}, Strings{"B", "M"}}) {
    const Strings cells =
        cells_of(24, [&](int row) { return fmt::format("{}{}", row + 1, endings[row % 2]); });
    EXPECT_EQ(read_cells(cells).labels(0), cells);
  }
}

TEST(Units, MayHoldDigitsOrBeAnInchSign) {
  for (const char* form : {"{}.5 L/100km", "{}.5 x10^9/L", R"("{}.5""")", "SAR {}.5"}) {
    const auto cell = [&](int row) { return fmt::format(fmt::runtime(form), row); };
    EXPECT_EQ(read_cells(cells_of(12, cell)).numbers(0).at(11), 11.5) << form;
  }
}

TEST(Labels, ThatStartWithANumberStayLabels) {
  const auto ordinal = [](int row) { return fmt::format("{}th", row + 4); };
  const auto seat = [](int row) { return fmt::format("{}{}", row + 1, "ABK"[row % 3]); };
  const auto room = [](int row) { return fmt::format("Room {}", row); };
  for (const Strings& cells : {Strings{"3G", "4G", "5G"}, Strings{"2K", "4K", "8K"},
                               cells_of(15, ordinal), cells_of(30, seat), cells_of(15, room)}) {
    const Reading result = read_cells(cells);
    EXPECT_EQ(result.labels(0), cells);
    EXPECT_EQ(result.codes(), Strings{}) << cells[0];
  }
  const Strings flats = cells_of(12, [](int row) { return fmt::format("{}A", row + 1); });
  EXPECT_THAT(read_cells(flats).warning("units_in_cells"), HasSubstr("--numeric"));
}

TEST(Currencies, MayBeCodes) {
  const Reading dollars = read_cells({"USD 5", "6 USD", "$7", "(USD 8)", "-USD 1,200.50"});
  EXPECT_EQ(dollars.numbers(0), (Numbers{5, 6, 7, -8, -1200.5}));
  EXPECT_EQ(dollars.codes(), Strings{});
  EXPECT_EQ(read_cells({"Rs. 1,23,456/-", "₹50"}).numbers(0), (Numbers{123456, 50}));
  EXPECT_EQ(read_cells({"12,- €", "3,50 €"}).numbers(0), (Numbers{12, 3.5}));
  EXPECT_THAT(read_cells({"USD 5", "EUR 6"}).warning("mixed_units"), HasSubstr("currencies"));
}

TEST(Dashes, AreZeroOnlyInAnAccountingFormat) {
  EXPECT_EQ(read_cells({"$ -", "$(1,200.00)", "$-", "-"}).numbers(0), (Numbers{0, -1200, 0, 0}));
  EXPECT_EQ(read_cells({"- €", "€ –", "2,50 €"}).numbers(0), (Numbers{0, 0, 2.5}));
  EXPECT_EQ(read_cells({" -   ", " 12.50 ", " -   "}).numbers(0), (Numbers{0, 12.5, 0}));
  EXPECT_EQ(read_cells({" - ", " 12 ", " 7 "}).numbers(0), (Numbers{0, 12, 7}));
  EXPECT_EQ(read("a | b | c\n1 | - | 2\n3 | 4 | 5\n6 | 7 | 8\n").numbers(1), (Numbers{none, 4, 7}));
  EXPECT_EQ(read_cells({"-", "(3)", "4"}).numbers(0), (Numbers{0, -3, 4}));
  EXPECT_EQ(read_cells({"-", "3", "4"}).numbers(0), (Numbers{none, 3, 4}));
}

TEST(Thousands, AreGroupedWhereTheSmallerNumbersHaveNoMark) {
  const Reading counts = read_cells({"250", "1.250", "730", "12.000", "980"});
  EXPECT_EQ(counts.numbers(0), (Numbers{250, 1250, 730, 12000, 980}));
  EXPECT_EQ(counts.codes(), Strings{});
  EXPECT_EQ(read_cells({"880 €", "2.340 €"}).numbers(0), (Numbers{880, 2340}));
  const Reading commas = read("a;b\n250;1\n1,250;1\n730;1\n980;1\n");
  EXPECT_EQ(commas.numbers(0)[1], 1250);
  EXPECT_EQ(commas.codes(), Strings{});
  EXPECT_THAT(read_cells({"750", "5.000"}).warning("ambiguous_decimal"), HasSubstr("5000"));
}

TEST(Thousands, AreGroupedInPricesThatAllHaveAPoint) {
  const Reading round = read_cells({"185.000 €", "1.250 €"});
  EXPECT_EQ(round.numbers(0), (Numbers{185'000, 1250}));
  EXPECT_EQ(round.codes(), Strings{});
  for (const Strings& cells : {Strings{"Rp 58.000", "Rp 7.999"}, Strings{"$58.000", "$7.000"},
                               Strings{"58.000 km", "7.000 km", "9.000 km"}}) {
    EXPECT_EQ(read_cells(cells).numbers(0)[0], 58'000);
    EXPECT_EQ(read_cells(cells).codes(), Strings{"ambiguous_decimal"});
  }
  const Reading fuel = read_cells({"1.875 €", "1.799 €"});
  EXPECT_EQ(fuel.numbers(0)[0], 1.875);
  EXPECT_EQ(fuel.codes(), Strings{"ambiguous_decimal"});
  EXPECT_EQ(read_cells({"2.500 kg", "1.250 kg", "3.000 kg"}).numbers(0)[0], 2.5);
}

TEST(Thousands, AreNotSeenInThreeDecimalPlaces) {
  for (const char* other : {"2.250", "0", "3", "999", "$3.459"}) {
    const Reading result = read_cells({"1.125", "7.500", other});
    EXPECT_EQ(result.numbers(0)[0], 1.125) << other;
    EXPECT_EQ(result.codes(), Strings{}) << other;
  }
  EXPECT_EQ(read_cells({"250", "1.250", "730", "980"}, {.decimal = '.'}).numbers(0)[1], 1.25);
}

TEST(Layout, KnowsARowOfQuantitiesFromUnitsAndTotals) {
  EXPECT_EQ(read("a,b\n<1,$ -\n2,$3\n4,$5\n6,$7\n").numbers(0), (Numbers{0.5, 2, 4, 6}));
  EXPECT_EQ(read("item,mass\na,3 kg\nb,5 kg\nc,9 kg\nd,4 kg\nTotal,21 kg\n").table.rows, 4);
  const table::LayoutHints hints = {
      .columns = {{"1", ColumnKind::number}, {"2", ColumnKind::date}}};
  EXPECT_EQ(read("12 kg,Mar-24\n", {}, &hints).table.rows, 1);
}

TEST(FirstRules, ReadNoneOfThese) {
  const ReadOptions old = {.rules = 1};
  EXPECT_EQ(read_cells({"<1", "2", "3"}, old).numbers(0), (Numbers{none, 2, 3}));
  EXPECT_EQ(read_cells({"$ -", "$2", "$3"}, old).numbers(0), (Numbers{none, 2, 3}));
  EXPECT_EQ(read_cells({"880 €", "2.500 €"}, old).numbers(0), (Numbers{880, 2.5}));
  EXPECT_EQ(read_cells({"1 kg", "2 kg", "3 kg"}, old)[0].kind, ColumnKind::category);
}

}  // namespace
}  // namespace sprat::test
