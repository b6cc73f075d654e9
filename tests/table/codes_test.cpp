// Digits that are no quantity, and words that are not missing.
#include "reading.h"

namespace sprat::test {
namespace {

TEST(Codes, IncludeTelephonesAndPartNumbers) {
  for (const Strings& cells :
       {Strings{"+4420712345678", "+15551234567"}, Strings{"+34 612 345 678", "+34 699 000 111"},
        Strings{"41E0207", "77E0101"}, Strings{"12E3", "45E6"}, Strings{"5E012", "7E003"},
        Strings{"86e83", "10e11"}}) {
    const Reading result = read_cells(cells);
    EXPECT_EQ(result.labels(0), cells);
    EXPECT_TRUE(result[0].keeps_spelling);
  }
}

TEST(Codes, AreNotSeenInSignsAndExponents) {
  EXPECT_EQ(read_cells({"+5", "+1200", "-3"}).numbers(0), (Numbers{5, 1200, -3}));
  EXPECT_EQ(read_cells({"1e3", "25e4", "1E5", "15E+02", "1.5E3"}).numbers(0),
            (Numbers{1e3, 25e4, 1e5, 1500, 1500}));
  EXPECT_EQ(read_cells({"+12345678901", "-12345678901"})[0].kind, ColumnKind::number);
}

TEST(Codes, MayBeKnownByTheirName) {
  const Strings postcodes = {"98101", "10115"};
  const Strings telephones = {"5551234567", "5557654321"};
  for (const char* name : {"zip", "ZipCode", "postal_code", "part no", "item_code"})
    EXPECT_EQ(read_cells(postcodes, {}, name).labels(0), postcodes) << name;
  EXPECT_EQ(read_cells({"1.1", "1.10"}, {}, "app_version").labels(0), (Strings{"1.1", "1.10"}));
  for (const char* name : {"Home Phone", "phone_home", "mobile", "contact"})
    EXPECT_EQ(read_cells(telephones, {}, name).labels(0), telephones) << name;
  EXPECT_EQ(read_cells({"250000", "31000000"}, {}, "mobile")[0].kind, ColumnKind::number);
  EXPECT_EQ(read_cells({"1.5", "2.25"}, {}, "lines_of_code")[0].kind, ColumnKind::number);
  EXPECT_EQ(read_cells({"+12,345,678,901", "+5"})[0].kind, ColumnKind::number);
  for (const char* name : {"zip_population", "population_zip", "sales_per_sku", "mobile", "part"})
    EXPECT_EQ(read_cells(postcodes, {}, name)[0].kind, ColumnKind::number) << name;
  EXPECT_EQ(read_cells(postcodes, {.numeric = {"zip"}}, "zip")[0].kind, ColumnKind::number);
  EXPECT_EQ(read("zip,b\n98101,1\n", {}, nullptr, {{.literal = true}, {}}).numbers(0),
            Numbers{98101});
}

TEST(MissingWord, IsARegionAmongRegions) {
  for (const Strings& cells : {Strings{"EMEA", "NA", "", "APAC"}, Strings{"SA", "NA", "AF"},
                               Strings{"eu", "na", "kr"}, Strings{"Europe", "NA", "Asia"}}) {
    const Reading result = read_cells(cells);
    EXPECT_EQ(result.labels(0), cells);
    EXPECT_EQ(result.codes(), Strings{});
  }
  const Reading countries = read_cells({"ZA", "NA", "BW", "N/A"});
  EXPECT_EQ(countries.labels(0), (Strings{"ZA", "NA", "BW", ""}));
  EXPECT_THAT(countries.warning("ambiguous_missing"), HasSubstr("--missing"));
}

TEST(MissingWord, IsMissingAmongAnythingElse) {
  for (const Strings& cells :
       {Strings{"red", "NA", "blue"}, Strings{"M", "NA", "F"}, Strings{"TX", "NA", "NY"},
        Strings{"YES", "NA", "NO"}, Strings{"Europe", "NA", "North America"}})
    EXPECT_EQ(read_cells(cells)[0].missing, 1) << cells[0];
  EXPECT_EQ(read_cells({"EU", "NA", "AS"}, {.missing = Strings{"NA"}})[0].missing, 1);
  EXPECT_EQ(read_cells({"EU", "NA", "AS"}, {.rules = 1})[0].missing, 1);
  EXPECT_EQ(read_cells({"EU", "", "AS"})[0].format.kept_word, "");
}

}  // namespace
}  // namespace sprat::test
