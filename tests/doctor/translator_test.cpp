#include "report/doctor/translator.h"

#include <gtest/gtest.h>

#include "report/doctor/shell.h"

namespace sprat::report {
namespace {

TEST(Translator, NumbersTakeTheirUnitsAndTextStaysText) {
  const Text text{"{0:batch|batches}, {1:s}, {2:s}, {3:b}, {4:%}, {5}", "{0:n}，{1:s}，{2:s}，{5}"};
  const std::vector<doctor::Value> values = {1200.0, 250e-6, 200.0,
                                             1536.0, 0.256,  std::string("{0}\x1b")};
  EXPECT_EQ(Translator(Language::english)(text, values),
            "1,200 batches, 250 µs, 3 min 20 s, 1.5 KiB, 26%, {0}\\x1b");
  EXPECT_EQ(Translator(Language::chinese)(text, values), "1,200，250 微秒，3 分 20 秒，{0}\\x1b");
}

TEST(Shell, CommandsAreQuotedForAShell) {
  const std::vector<std::string> words = {"a=b", "--x=1,2", "", "it's $(x)", "表.csv", "a\n'\xff"};
  EXPECT_EQ(shell_command(words, Shell::posix),
            R"('a=b' --x=1,2 '' 'it'\''s $(x)' '表.csv' $'a\n\047\377')");
}

TEST(Shell, CommandsAreQuotedForCmdAndPowerShell) {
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
}  // namespace sprat::report
