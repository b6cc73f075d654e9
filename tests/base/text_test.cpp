#include "base/text.h"

#include <gtest/gtest.h>

#include <vector>

namespace sprat::test {
namespace {

TEST(Text, ControlCharactersCannotReachTheTerminal) {
  EXPECT_EQ(printable("a\x1b[2J\n"), "a\\x1b[2J\\n");
  EXPECT_EQ(printable("\xc2\x9b"), "\\u009b");
  EXPECT_EQ(printable("\xed\xa0\x80"), "\\xed\\xa0\\x80");
  EXPECT_EQ(printable("größe 年龄"), "größe 年龄");
}

TEST(Text, NorCanThoseThatReorderALine) {
  const std::string right_to_left = {'\xe2', '\x80', '\xae'};
  const std::string isolate = {'\xe2', '\x81', '\xa7'};
  EXPECT_EQ(printable(right_to_left + "a" + isolate + "\xd8\x9c"), "\\u202ea\\u2067\\u061c");
  EXPECT_EQ(printable("שלום – 😀"), "שלום – 😀");
}

TEST(Text, WholeLinesKeepOnlyTheirLayout) {
  EXPECT_EQ(printable_lines("a\tb\r\n\x1b\x7f\xc2\x85"), "a\tb\\r\n\\x1b\\u007f\\u0085");
}

TEST(Text, LongTextIsCutBetweenCharacters) {
  std::string sixty;
  for (int i = 0; i < 60; ++i) sixty += "é";
  EXPECT_EQ(quote(sixty), "\"" + sixty + "\"");
  EXPECT_EQ(quote(sixty + "é"), "\"" + sixty + "...\"");
}

TEST(Text, ListsCountsAndUnits) {
  const std::vector<std::string> items = {"a", "b", "c"};
  EXPECT_EQ(quote_list(items), R"("a", "b" and "c")");
  EXPECT_EQ(quote_list(items, 2), R"("a", "b" and 1 more)");
  EXPECT_EQ(count_of(1, "row"), "1 row");
  EXPECT_EQ(count_of(1234567, "class", "classes"), "1,234,567 classes");
  EXPECT_EQ(byte_size(1536), "1.5 KiB");
  EXPECT_EQ(duration(42e-6), "42 µs");
  EXPECT_EQ(duration(0.0012), "1.2 ms");
  EXPECT_EQ(duration(119.7), "2 min 0 s");
}

}  // namespace
}  // namespace sprat::test
