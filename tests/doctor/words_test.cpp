#include "report/doctor/words.h"

#include <gtest/gtest.h>

#include <set>

#include "report/doctor/shell.h"

namespace sprat::doctor {
namespace {

std::set<char> values_in(std::string_view text) {
  std::set<char> values;
  for (std::size_t at = text.find('{'); at != std::string_view::npos; at = text.find('{', at + 1)) {
    values.insert(text[at + 1]);
  }
  return values;
}

TEST(Words, EverySentenceSaysTheSameValuesInBothLanguages) {
  int count = 0;
  for (Text text; !(text = sentence(static_cast<Say>(count))).english.empty(); ++count) {
    EXPECT_EQ(values_in(text.english), values_in(text.chinese)) << text.english;
    EXPECT_TRUE(text.english.ends_with('.') || text.english.ends_with("{0}")) << text.english;
    EXPECT_TRUE(text.chinese.ends_with("。") || text.chinese.ends_with("{0}")) << text.english;
  }
  EXPECT_GT(count, static_cast<int>(Say::note_label));
}

TEST(Words, NumbersTakeTheirUnitsAndTextStaysText) {
  const Text text{"{0:batch|batches}, {1:s}, {2:s}, {3:b}, {4:%}, {5}", "{0:n}，{1:s}，{2:s}，{5}"};
  const std::vector<Value> values = {1200.0, 250e-6, 200.0, 1536.0, 0.256, std::string("{0}\x1b")};
  EXPECT_EQ(Words(Language::english)(text, values),
            "1,200 batches, 250 µs, 3 min 20 s, 1.5 KiB, 26%, {0}\\x1b");
  EXPECT_EQ(Words(Language::chinese)(text, values), "1,200，250 微秒，3 分 20 秒，{0}\\x1b");
}

TEST(Words, CommandsAreQuotedForAShell) {
  const std::vector<std::string> words = {"a=b", "--x=1,2", "", "it's $(x)", "表.csv", "a\n'\xff"};
  EXPECT_EQ(shell_command(words, Shell::posix),
            R"('a=b' --x=1,2 '' 'it'\''s $(x)' '表.csv' $'a\n\047\377')");
}

TEST(Words, CommandsAreQuotedForCmdAndPowerShell) {
  const auto line = [](const std::vector<std::string>& words) {
    return shell_command(words, Shell::windows);
  };
  EXPECT_EQ(line({"sprat", "C:\\data\\a.csv", "--hidden", "6,4", "it's a & b", "-x.y", "表"}),
            R"(sprat C:\data\a.csv --hidden "6,4" "it's a & b" "-x.y" "表")");
  EXPECT_EQ(line({"sprat", "%PATH%"}), R"(& sprat "%PATH%")");
  EXPECT_EQ(line({"sprat", "$(x)`", "a\"&b\n", "“c”"}),
            R"-(& sprat "`$(x)``" "a`"&b$([char]10)" "`“c`”")-");
}

}  // namespace
}  // namespace sprat::doctor
