// Quoting, line ends, and the lines that are not rows.
#include "reading.h"
#include "table/source/limits.h"

namespace sprat::test {
namespace {

TEST(Rows, FollowRfc4180) {
  const Reading result =
      read("a,b\n\"x, y\",1\n\"say \"\"hi\"\"\",2\n\"two\r\nlines\",3\n\"\",\"4\"");
  EXPECT_EQ(result.labels(0), (Strings{"x, y", "say \"hi\"", "two\r\nlines", ""}));
  EXPECT_EQ(result.numbers(1), (Numbers{1, 2, 3, 4}));
  EXPECT_EQ(result.table.lines.line(3), 6);
  EXPECT_EQ(result.codes(), Strings{});
}

TEST(Rows, EndInAnyWay) {
  for (const char* text :
       {"a,b\r\n1,2\r\n3,4\r\n", "a,b\r1,2\r3,4\r", "a,b\n1,2\r\n3,4", "a,b\n1,2\n3,4\n\x1a"}) {
    const Reading result = read(text);
    EXPECT_EQ(result.numbers(1), (Numbers{2, 4}));
    EXPECT_EQ(result.table.lines.line(1), 3);
  }
}

TEST(Rows, BlankOnesAreSkipped) {
  const Reading result = read("a,b\n\n1,2\n  \n,\n\"\",\"\"\n3,4\n,\n\n");
  EXPECT_EQ(result.numbers(0), (Numbers{1, 3}));
  EXPECT_EQ(result.table.place(1), "t.csv line 7");
  EXPECT_EQ(result.codes(), Strings{});
}

TEST(Rows, MayBeAbsent) {
  const Reading result = read("a,b\n");
  EXPECT_EQ(result.layout.names, (Strings{"a", "b"}));
  EXPECT_EQ(result.codes(), Strings{"no_rows"});
  EXPECT_EQ(read("\n\n").codes(), Strings{"no_rows"});
}

TEST(Rows, MayAllEndInASeparator) {
  for (const char* text :
       {"a,b,\n1,2,\n3,4,\n", "a,b\n1,2,\n3,4,\n", "a,b,\n1,2\n3,4\n", "1,2,,\n3,4,,\n"}) {
    const Reading result = read(text);
    EXPECT_EQ(result.table.columns.size(), 2) << text;
    EXPECT_EQ(result.numbers(1), (Numbers{2, 4})) << text;
    EXPECT_EQ(result.codes(), Strings{}) << text;
  }
  EXPECT_THAT(read("a,b\n1,2\n3,4,\n5,6\n").warning("extra_separators"), HasSubstr("line 3"));
}

TEST(Rows, LastColumnIsKeptIfAnyRowFillsIt) {
  const Reading result = read(lines(500, [](int) { return "1,2,"; }) + "1,2,3\n");
  EXPECT_EQ(result.numbers(2).back(), 3);
}

TEST(Rows, RaggedOnesAreErrors) {
  EXPECT_THAT(read_error("a,b\n1,2\n3,4\n5,6,7\n"),
              testing::StartsWith("t.csv line 4: expected 2 fields but found 3.\n"
                                  "If a value contains a comma, put it in double quotes."));
  EXPECT_THAT(read_error("a,b,c\n1,2\n3,4,5\n"),
              HasSubstr("line 2: expected 3 fields but found 2"));
  EXPECT_THAT(read_error("a,b,c\n1,2\n3,4\n5,6\n"),
              HasSubstr("line 2: expected 3 fields but found 2"));
  EXPECT_THAT(read_error("a,b\n1.5,2,3\n1.5,5,6\n"),
              HasSubstr("line 2: expected 2 fields but found 3"));
  EXPECT_THAT(read_error("1,2\n3,4,5\n6,7,8\n"),
              HasSubstr("line 1: expected 3 fields but found 2"));
  EXPECT_THAT(read_error("a,b\n1,2\n3,4\n5"), HasSubstr("cut short"));
}

TEST(Rows, OpenQuoteIsAnError) {
  EXPECT_THAT(read_error("a,b\n1,2\n3,\"x\n5,6\n"), HasSubstr("line 3: a double quote opens"));
  EXPECT_THAT(read_error("\"a,b\n1,2\n"), HasSubstr("line 1: a double quote opens"));
}

TEST(Rows, StrayQuoteIsKeptWithAWarning) {
  const Reading result = read("a,b\n1,plain\n2,5'10\"\n3,\"Hi\" she said\n");
  EXPECT_EQ(result.labels(1), (Strings{"plain", "5'10\"", "\"Hi\" she said"}));
  EXPECT_THAT(result.warning("stray_quote"), HasSubstr("line 3 and 1 later line"));
}

TEST(Rows, HeadersOfJoinedFilesAreSkipped) {
  const std::string file = "\xef\xbb\xbf\"a\",b\n1,2\n";
  const Reading result = read(file + file + "a,b\n3,4\n");
  EXPECT_EQ(result.numbers(0), (Numbers{1, 1, 3}));
  EXPECT_THAT(result.warning("repeated_header"), HasSubstr("line 3 and 1 later line"));
}

TEST(Rows, CommentsAmongThemAreSkipped) {
  const Reading result = read("a,b\n1,2\n# \"paused\n3,4\n# end\n");
  EXPECT_EQ(result.numbers(0), (Numbers{1, 3}));
  EXPECT_THAT(result.warning("comment_skipped"), HasSubstr("line 3 and 1 later line"));
}

TEST(Rows, TotalsAreSkipped) {
  const Reading result = read("item,cost\nnail,1\nbolt,2\nTotal,3\n");
  EXPECT_EQ(result.numbers(1), (Numbers{1, 2}));
  EXPECT_THAT(result.warning("totals_skipped"), HasSubstr("line 4"));
  EXPECT_EQ(read("loss,cost\ntotal,1\npartial,2\ntotal,3\n").table.rows, 3);
}

TEST(Preview, ShowsCellsUntrimmed) {
  ThreadPool pool(1);
  const auto reader = table::Data("t.csv", "a,b\n 1 ,\"x\"\"\"\n\nNA,\n3,z\n").open({}, pool);
  EXPECT_EQ(reader->preview(2), (std::vector<Strings>{{" 1 ", "x\""}, {"NA", ""}}));
}

TEST(Limits, CellLength) {
  const std::string longest(table::max_cell_size, 'x');
  EXPECT_EQ(read("a,b\n1," + longest + "\n")[1].levels[0].size(), table::max_cell_size);
  EXPECT_THAT(read_error("a,b\n1,x" + longest + "\n"),
              HasSubstr("line 2: a cell is longer than the limit of 4.0 MiB"));
  EXPECT_THAT(read_error("a,b\n1,\"x" + longest + "\"\n"), HasSubstr("line 2: a cell is longer"));
}

TEST(Limits, Columns) {
  std::string row = "1";
  for (std::size_t column = 1; column < table::max_columns; ++column) row += ",1";
  EXPECT_EQ(read(row).table.columns.size(), table::max_columns);
  EXPECT_THAT(read_error(row + ",1"), HasSubstr("limit of 100,000 columns"));
  EXPECT_THAT(read_error(row + "," + row), HasSubstr("limit of 100,000 columns"));
}

TEST(Limits, ShortRowsAreReportedBeforeAHugeTableIsAllocated) {
  std::string row = "1";
  for (int column = 1; column < 20'000; ++column) row += ",1";
  const std::string text =
      lines(10, [&](int) { return row; }) + lines(1'000'000, [](int) { return "1"; });
  EXPECT_THAT(read_error(text), HasSubstr("line 11: expected 20,000 fields but found 1"));
}

TEST(Limits, Memory) {
  EXPECT_THAT(error_from([] { table::require_memory("t.csv", 1e18); }), HasSubstr("memory"));
}

}  // namespace
}  // namespace sprat::test
