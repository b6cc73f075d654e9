#include "reading.h"

namespace sprat::test {
namespace {

TEST(JsonLines, AKeyThatALineLacksIsMissingAndKeepsItsPlace) {
  const Reading table = read(
      "{\"a\": 1, \"d\": 4}\r\n\r\n"
      "{\"a\": 2, \"b\": \"x\", \"d\": null}\r\n"
      "{\"a\": 3, \"c\": true, \"d\": 6.5}\r\n"
      "{\"b\": \"\\u00e9\", \"c\": false}");
  EXPECT_EQ(table.layout.names, (Strings{"a", "b", "c", "d"}));
  EXPECT_EQ(table.labels(1), (Strings{"", "x", "", "é"}));
  EXPECT_EQ(table.numbers(2), (Numbers{none, none, 1, 0}));
  EXPECT_EQ(table.numbers(3), (Numbers{4, none, 6.5, none}));
  EXPECT_EQ(table.table.place(3), "t.csv line 5");
}

TEST(JsonLines, KeysMayComeInAnyOrder) {
  const Reading table = read("\xef\xbb\xbf{\"a\":1,\"b\":2}\n{\"b\":4,\"a\":3}\n");
  EXPECT_EQ(table.layout.names, (Strings{"a", "b"}));
  EXPECT_EQ(table.numbers(0), (Numbers{1, 3}));
}

TEST(JsonLines, CommentsAndFencesAreNoRows) {
  EXPECT_EQ(read("```json\n// Mine\n{\"a\":1}\n# More\n{\"a\":2}\n```\n").numbers(0),
            (Numbers{1, 2}));
  EXPECT_THAT(read_error("[\r\n  {\r\n    \"a\": 1"), HasSubstr("one JSON array"));
}

TEST(JsonLines, ObjectsBecomeColumnsAndArraysText) {
  const Reading table = read(R"({"at": null, "tags": ["a", {"b": [1.50, null]}, [], true]})"
                             "\n"
                             R"({"at": {"x": 1, "in": {"y": 2}, "z": 3}, "tags": []})");
  EXPECT_EQ(table.layout.names, (Strings{"at.x", "at.in.y", "at.z", "tags"}));
  EXPECT_EQ(table.labels(3), (Strings{R"(["a",{"b":[1.50,null]},[],true])", "[]"}));
  EXPECT_THAT(table.warning("lists_as_text"), HasSubstr("\"tags\""));
}

TEST(JsonLines, PythonsNaNIsMissing) {
  const Reading table = read(R"({"a": NaN, "b": "\"NaN"})"
                             "\n"
                             R"({"a": 1.5, "b": "x"})");
  EXPECT_EQ(table.numbers(0), (Numbers{none, 1.5}));
  EXPECT_EQ(table.labels(1), (Strings{"\"NaN", "x"}));
}

TEST(JsonLines, ANumberIsNotReadByTheDecimalCommaOfText) {
  const Reading table = read("{\"a\": 1.234, \"b\": \"1,5\"}\n{\"a\": 2.345, \"b\": \"2,25\"}\n");
  EXPECT_EQ(table.numbers(0), (Numbers{1.234F, 2.345F}));
  EXPECT_EQ(table.numbers(1), (Numbers{1.5, 2.25}));
}

TEST(JsonLines, AFaultNamesItsLine) {
  for (const auto& [line, fault] : {std::pair(R"({"a": 1,)", "the object does not end on its line"),
                                    {R"({"a": x})", "it is not valid JSON at byte 7"},
                                    {R"({"a": 1} {"a": 2})", "it is not valid JSON"},
                                    {R"({"a": 1, "a": 2})", "it has the key \"a\" twice"},
                                    {"[1]", "it is not an object"},
                                    {"7", "it is not an object"}}) {
    EXPECT_THAT(read_error(std::string("{\"a\": 0}\n\n") + line + "\n"),
                HasSubstr(std::string("t.csv line 3: ") + fault));
  }
  EXPECT_THAT(read_error("{}\n"), HasSubstr("there are no columns"));
}

}  // namespace
}  // namespace sprat::test
