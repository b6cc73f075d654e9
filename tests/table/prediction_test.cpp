// Reading with what a model knows of its training file.
#include "reading.h"

namespace sprat::test {
namespace {

table::LayoutHints trained(bool had_header) {
  return {.had_header = had_header,
          .columns = {{had_header ? "colour" : "1", ColumnKind::category, {"red", "blue"}},
                      {had_header ? "size" : "2", ColumnKind::category, {"big", "small"}},
                      {had_header ? "price" : "3", ColumnKind::number}}};
}

Reading read_as(std::string_view text, const table::ColumnRequest& first) {
  return read(text, {}, nullptr, {first, {}});
}

TEST(Hints, KnownNamesAreAHeader) {
  const table::LayoutHints hints = trained(true);
  const Reading result = read("size,colour\nhuge,green\n", {}, &hints);
  EXPECT_EQ(result.layout.names, (Strings{"size", "colour"}));
  EXPECT_EQ(result.codes(), Strings{});

  const table::LayoutHints numbered{
      .had_header = true, .columns = {{"0", ColumnKind::number}, {"1", ColumnKind::number}}};
  EXPECT_TRUE(read("0,1\n5,6\n", {}, &numbered).layout.has_header);
  EXPECT_FALSE(read("0,7\n5,6\n", {}, &numbered).layout.has_header);
}

TEST(Hints, SingleRowOfWordsIsARow) {
  for (const bool had_header : {false, true}) {
    const table::LayoutHints hints = trained(had_header);
    EXPECT_EQ(read("red,huge\n", {}, &hints).table.rows, 1);
  }
  const table::LayoutHints hints = trained(false);
  EXPECT_EQ(read("green,huge\n", {}, &hints).table.rows, 1);
}

TEST(Hints, YieldToClearEvidence) {
  const table::LayoutHints hints = trained(false);
  const Reading result = read("c;s;p\nred;big;1,5\n", {}, &hints);
  EXPECT_TRUE(result.layout.has_header);
  EXPECT_EQ(result.numbers(2), Numbers{1.5});
}

TEST(Hints, SettleTheDelimiter) {
  table::LayoutHints hints = trained(false);
  hints.delimiter = ' ';
  EXPECT_EQ(read("red big\n", {}, &hints).labels(1), Strings{"big"});

  const table::LayoutHints semicolons{.delimiter = ';',
                                      .columns = {{"1", ColumnKind::number}, {"2"}}};
  EXPECT_EQ(read("1,5\n2,5\n", {}, &semicolons).numbers(0), (Numbers{1.5, 2.5}));
}

TEST(Hints, KeepEveryRowInItsPlace) {
  const table::LayoutHints hints = trained(true);
  const Reading result =
      read("colour,size,price\n,,\nred,big,1\n\n,,\nTotal,big,2\n,,\n", {}, &hints);
  EXPECT_EQ(result.numbers(2), (Numbers{none, 1, none, 2, none}));
  EXPECT_EQ(read("price\n1\n\n3\n\n", {}, &hints).numbers(0), (Numbers{1, none, 3, none}));
  EXPECT_EQ(read("price\n1\n\n3\n\n", {.rules = 1}, &hints).numbers(0), (Numbers{1, none, 3}));
  EXPECT_EQ(read("colour,size,price\nred,oops,oops\nred,big,1\nred,big,2\n", {}, &hints).table.rows,
            3);
}

TEST(Hints, KeepAnEmptyLastColumn) {
  const table::LayoutHints hints = trained(false);
  EXPECT_EQ(read("red,big,\n", {}, &hints).numbers(2), Numbers{none});
}

TEST(Requests, SetTheKind) {
  EXPECT_EQ(read_as("a,b\n1,0\n02,0\n", {.kind = ColumnKind::category}).labels(0),
            (Strings{"1", "02"}));
  EXPECT_EQ(read_as("a,b\n1,0\n02,0\n", {.kind = ColumnKind::number}).numbers(0), (Numbers{1, 2}));
  EXPECT_EQ(read_as("a,b\ntrue,0\n", {.kind = ColumnKind::number}).numbers(0), Numbers{1});
  EXPECT_EQ(read_as("a,b\nNA,0\n", {.kind = ColumnKind::date}).numbers(0), Numbers{none});
  EXPECT_EQ(read_as("a,b\n0.1,0\n", {.wide = true}).numbers(0), Numbers{0.1});
}

TEST(Requests, WordsInANumericColumnAreMissingUnlessTheyAreMost) {
  const table::ColumnRequest number{.kind = ColumnKind::number};
  const Reading result = read_as("a,b\n1,0\nx,0\n", number);
  EXPECT_EQ(result.numbers(0), (Numbers{1, none}));
  EXPECT_THAT(result.warning("stray_values"), HasSubstr("line 3"));
  EXPECT_THAT(error_from([&] { read_as("a,b\n1,0\nx,0\ny,0\n", number); }),
              HasSubstr("line 3: column \"a\" should hold numbers, but 2 of its 3 values are not"));
}

TEST(Requests, SkippedColumnIsEmptyAndSilent) {
  const Reading result = read_as("a,b\n1,0\nx,0\n3,0\n", {.skip = true});
  EXPECT_EQ(result[0].name, "a");
  EXPECT_TRUE(result[0].narrow.empty());
  EXPECT_EQ(result.codes(), Strings{});
}

}  // namespace
}  // namespace sprat::test
