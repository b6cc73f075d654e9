// Delimiters, headers, titles and names.
#include "reading.h"

namespace sprat::test {
namespace {

/// `text` must hold the columns a = 1, 3 and b = 2.5, 4.5.
void expect_table(std::string_view text, const Strings& warnings = {},
                  const ReadOptions& options = {}) {
  SCOPED_TRACE(text);
  const Reading result = read(text, options);
  ASSERT_EQ(result.layout.names, (Strings{"a", "b"}));
  EXPECT_EQ(result.numbers(0), (Numbers{1, 3}));
  EXPECT_EQ(result.numbers(1), (Numbers{2.5, 4.5}));
  EXPECT_EQ(result.codes(), warnings);
}

TEST(Delimiter, IsDetected) {
  expect_table("a,b\n1,2.5\n3,4.5\n");
  expect_table("a;b\n1;2.5\n3;4.5\n");
  expect_table("a;b\n1;2,5\n3;4,5\n");
  expect_table("a\tb\n1\t2,5\n3\t4,5\n");
  expect_table("a | b\n1 | 2.5\n3 | 4.5\n");
  expect_table("a b\n1 2.5\n3 4.5\n");
  expect_table("a b\n1 2,5\n3 4,5\n");
  expect_table("   a     b\n   1 \t 2.5 \n   3   4.5\n");
  expect_table("\"a\" \"b\"\n1 2.5\n3 4.5\n");
  expect_table("a, b\n 1 , \"2.5\" \n3,\t4.5\n");
  expect_table("a,b\n1,\"2,5\"\n3,\"4,5\"\n", {}, {.decimal = ','});
}

TEST(Delimiter, ComesFromExcelsSepLineOrTheOption) {
  expect_table("sep=:\na:b\n1:2.5\n3:4.5\n");
  expect_table("\"sep=;\"\r\na;b\r\n1;2.5\r\n3;4.5\r\n");
  expect_table("a-b\n1-2.5\n3-4.5\n", {}, {.delimiter = '-'});
  EXPECT_THAT(read_error("a", {.delimiter = '"'}), HasSubstr("--delimiter"));
}

TEST(Delimiter, IsNotMisledByValues) {
  EXPECT_EQ(read("1,5;2,5\n3,5;4,5\n").numbers(1), (Numbers{2.5, 4.5}));
  EXPECT_EQ(read("name;city;price\nAnn;Rome;1,5\nBob;Oslo;2,5\n").layout.delimiter, ';');
  EXPECT_EQ(read("id,tags\n1,a|b|c\n2,d|e|f\n3,g|h|i\n").layout.delimiter, ',');
  EXPECT_EQ(read("Doe, J\t1\nRoe, K\t2\n").layout.delimiter, '\t');
  EXPECT_EQ(read("2024-03-05 10:00,red\n2024-03-06 11:00,red\n").layout.delimiter, ',');
  EXPECT_EQ(read("a, b, c\n1, x, y\n2, x, y\n").layout.delimiter, ',');
}

TEST(Delimiter, OneColumnStaysWhole) {
  EXPECT_EQ(read("1.5\n2.5\n").numbers(0), (Numbers{1.5, 2.5}));
  EXPECT_EQ(read("city\nNew York\nSan Jose\nNew York\n").labels(0)[1], "San Jose");
  EXPECT_EQ(read("address\n1 High St\n2 Low Rd\n").labels(0)[1], "2 Low Rd");
  EXPECT_EQ(read("start time\n1970-01-01 00:01\n1970-01-01 00:02\n").numbers(0),
            (Numbers{60, 120}));
  EXPECT_EQ(read("1,5\n2,5\n", {.decimal = ','}).numbers(0), (Numbers{1.5, 2.5}));

  const Reading doubtful = read("price\n1,5\n2,25\n");
  EXPECT_EQ(doubtful.numbers(0), (Numbers{1.5, 2.25}));
  EXPECT_THAT(doubtful.warning("delimiter_guessed"), HasSubstr("--delimiter"));
}

TEST(Header, IsAbsentAboveValues) {
  for (const char* text : {"1,2\n3,4\n", "M,1\nF,2\n", "1,?\n2,3\n", "0,1\n1,0\n0,1\n",
                           "2024-01-01,x\n2024-01-02,y\n"}) {
    const Reading result = read(text);
    EXPECT_EQ(result.layout.names, (Strings{"1", "2"})) << text;
    EXPECT_EQ(result.codes(), Strings{}) << text;
  }
}

TEST(Header, FollowsTheOption) {
  EXPECT_EQ(read("7,8\n1,2\n", {.header = true}).layout.names, (Strings{"7", "8"}));
  EXPECT_EQ(read("a,b\nc,d\n", {.header = false}).labels(0), (Strings{"a", "c"}));
}

TEST(Header, AmongWordsIsTheRowThatDoesNotRecur) {
  const std::string rows = "red,big\nblue,small\nred,small\nblue,big\n";
  EXPECT_EQ(read("colour,size\n" + rows).layout.names, (Strings{"colour", "size"}));
  EXPECT_EQ(read("colour,size\n" + rows).codes(), Strings{});
  EXPECT_EQ(read(rows).table.rows, 4);
  EXPECT_EQ(read(rows).codes(), Strings{});
  EXPECT_THAT(read("ann,rome\nbob,oslo\n").warning("header_guessed"), HasSubstr("--no-header"));
}

TEST(Header, MayBeNumbers) {
  const Reading pandas = read("0,1,2,3\n0.5,1.5,7,2\n1.5,2.5,8,3\n");
  EXPECT_EQ(pandas.layout.names, (Strings{"0", "1", "2", "3"}));
  EXPECT_EQ(pandas.codes(), Strings{});
  EXPECT_TRUE(read(",0,1,target\n0,0.5,1.5,1\n1,1.5,2.5,0\n").layout.has_header);
  EXPECT_EQ(read("0,1,2,3\n4,5,6,7\n8,9,10,11\n").codes(), Strings{"header_guessed"});
  EXPECT_TRUE(read("1,2,3,class\n0.5,0.2,0.1,a\n0.3,0.2,0.9,b\n").layout.has_header);
  EXPECT_FALSE(read("1,2,3\n4.5,5,6\n").layout.has_header);
  EXPECT_TRUE(read("shop,2024-01-01,2024-01-02\nA,1,2\nB,3,4\n").layout.has_header);
  EXPECT_TRUE(read("country,2019,2020\nPeru,1.5,2\nMali,3,4\n").layout.has_header);
  EXPECT_FALSE(read("Chad,2019,2020\nPeru,2001,2003\nMali,1990,2011\n").layout.has_header);
}

TEST(Header, StrayInTheFirstRowDoesNotMakeItOne) {
  const Reading result = read("oops,2,3\n4,5,6\n7,8,9\n");
  EXPECT_EQ(result.numbers(0), (Numbers{none, 4, 7}));
  EXPECT_EQ(result.codes(), (Strings{"header_guessed", "stray_values"}));
}

TEST(Header, PlaceholdersAreNeitherNamesNorUnits) {
  const std::string rows = "-,-\n1,-\n-,2\n3,4\n5,6\n7,8\n";
  EXPECT_EQ(read(rows).table.rows, 6);
  EXPECT_EQ(read("a,b\n" + rows).table.rows, 6);
}

TEST(Header, AFirstRowWithoutNumbersIsNoLineOfUnits) {
  const std::string rows = "1,2,up\n3,4,down\n5,6,up\n7,8,down\n";
  for (const std::string first : {"unknown,TBD,flat\n", "≤5,10+,flat\n", "$ -,- €,flat\n",
                                  "#DIV/0!,n.a.,flat\n", "low,few,up\n"}) {
    EXPECT_EQ(read(std::string("a,b,c\n").append(first).append(rows)).table.rows, 5) << first;
  }
  EXPECT_EQ(read("a,b,c\n-,kg,\n" + rows).table.rows, 4);
}

TEST(Header, MayBeAComment) {
  expect_table("# made by a script\n# a,b\n1,2.5\n3,4.5\n");
  expect_table("# a b\n1 2.5\n3 4.5\n");
  expect_table("# one remark, then another\na,b\n1,2.5\n3,4.5\n");
  EXPECT_EQ(read("#,name\n1,Ann\n2,Bob\n").layout.names, (Strings{"#", "name"}));
  EXPECT_EQ(read("# of rooms,price\n1,5\n2,6\n").layout.names[0], "# of rooms");
  EXPECT_EQ(read("#ff0000,1\n#00ff00,2\n").table.rows, 2);
}

TEST(Header, FromRLacksTheRowNames) {
  const Reading result = read("\"a\" \"b\"\n\"r1\" 1 2\n\"r2\" 3 4\n");
  EXPECT_EQ(result.layout.names, (Strings{"1", "a", "b"}));
  EXPECT_TRUE(result[0].unnamed_index);
  EXPECT_EQ(result.numbers(2), (Numbers{2, 4}));
  EXPECT_EQ(result.codes(), Strings{"short_header"});
}

TEST(Header, MayHaveUnitsBelowOrGroupsAbove) {
  expect_table("a,b\nkg,cm\n1,2.5\n3,4.5\n", {"units_skipped"});
  expect_table("a,b\n,(cm)\n1,2.5\n3,4.5\n", {"units_skipped"});
  expect_table("size,size\na,b\n1,2.5\n3,4.5\n", {"title_skipped"});
}

TEST(Titles, AreSkipped) {
  expect_table("\n\n# note\n#\na,b\n1,2.5\n3,4.5\n");
  expect_table("```csv\na,b\n1,2.5\n3,4.5\n```\n");
  expect_table("Sales report\na,b\n1,2.5\n3,4.5\n", {"title_skipped"});
  expect_table("Sales report,\n,\na,b\n1,2.5\n3,4.5\n", {"title_skipped"});
  expect_table("Exported,2024-03-05\nRows,2\n\na,b\n1,2.5\n3,4.5\n", {"title_skipped"});
  expect_table("Sales, by month\na;b\n1;2,5\n3;4,5\n", {"title_skipped"});
  expect_table("% note\na,b\n1,2.5\n%1,2\n3,4.5\n", {}, {.comment = '%'});
  expect_table("1,2\n\"\na,b\n1,2.5\n3,4.5\n", {}, {.skip_lines = 2});
  EXPECT_THAT(read_error("a\n1\n", {.skip_lines = 5}), HasSubstr("--skip-lines"));
}

TEST(Titles, AreNotTakenForAHeader) {
  for (const char* title : {"Results\n", "Results,,\n,,\n"}) {
    const Reading result = read(std::string(title) + "1,2,3\n4,5,6\n7,8,9\n");
    EXPECT_FALSE(result.layout.has_header);
    EXPECT_EQ(result.numbers(0), (Numbers{1, 4, 7}));
    EXPECT_EQ(result.codes(), Strings{"title_skipped"});
  }
  EXPECT_THAT(read_error("Results,,\n1\n4,5,6\n7,8,9\n"), HasSubstr("line 2: expected 3 fields"));
}

TEST(Titles, CountTowardsLineNumbers) {
  const Reading result = read("sep=,\n# note\nTitle\n\na,b\n1,2\n");
  EXPECT_EQ(result.layout.skipped_lines, 4);
  EXPECT_EQ(result.table.place(0), "t.csv line 6");
}

TEST(Names, AreMadeUnique) {
  const Reading result = read(", x ,x,,x_2,x\n1,2,3,4,5,6\n");
  EXPECT_EQ(result.layout.names, (Strings{"1", "x", "x_3", "4", "x_2", "x_4"}));
  EXPECT_TRUE(result[0].unnamed_index);
  EXPECT_THAT(result.warning("repeated_names"), HasSubstr("\"x\""));
  EXPECT_EQ(read(",0,1,y\n0,0.5,1.5,1\n").layout.names, (Strings{"1_2", "0", "1", "y"}));
}

TEST(Names, FindAColumnBeforePositionsDo) {
  ThreadPool pool(1);
  const auto reader = table::Data("t.csv", "price,Weight,1\n5,6,7\n").open({.header = true}, pool);
  EXPECT_EQ(reader->find_column("price", "--target"), 0);
  EXPECT_EQ(reader->find_column("weight", "--target"), 1);
  EXPECT_EQ(reader->find_column("1", "--target"), 2);
  EXPECT_EQ(reader->find_column("2", "--target"), 1);
  EXPECT_EQ(error_from([&] { reader->find_column("prize", "--target"); }),
            "t.csv: there is no column \"prize\" for --target.\n"
            "Did you mean \"price\"? The columns are \"price\", \"Weight\" and \"1\".");
  for (const char* column : {"0", "4", "", "-1", "99999999999999999999999"}) {
    EXPECT_THAT(error_from([&] { reader->find_column(column, "--ignore"); }),
                HasSubstr("no column"));
  }
  EXPECT_THAT(read_error("1,2\n", {.numeric = {"x"}}), HasSubstr("a position from 1 to 2"));
}

}  // namespace
}  // namespace sprat::test
