// Text keeps its meaning on the way to and from the system, whichever that is.
#include <gmock/gmock.h>
#include <iconv.h>

#include <array>
#include <cerrno>

#include "support/scratch.h"
#include "system/environment.h"
#include "system/files.h"

namespace sprat::test {
namespace {

using namespace std::string_literals;

TEST(Variables, HoldAnyTextAndTellEmptyFromMissing) {
  const std::string value = "数据 é 🐟" + std::string(600, 'x');
  system::set_variable("SPRAT_TEST_VARIABLE", value);
  EXPECT_EQ(system::variable("SPRAT_TEST_VARIABLE"), value);
  system::set_variable("SPRAT_TEST_VARIABLE", "");
  EXPECT_EQ(system::variable("SPRAT_TEST_VARIABLE"), "");
  EXPECT_EQ(system::variable("SPRAT_TEST_UNSET"), std::nullopt);
  system::set_variable("SPRAT_TEST_VARIABLE",
                       "a"s + system::path_list_separator + system::path_list_separator + "é");
  EXPECT_THAT(system::folders_in("SPRAT_TEST_VARIABLE"), testing::ElementsAre("a", "é"));
}

TEST(Paths, MayBeLongAndInAnyScript) {
  const Scratch scratch;
  std::string folder = scratch.path("数据 🐟");
  while (folder.size() < 400) folder += "/" + std::string(40, 'd');
  system::LogFile(folder, "log").append("first");
  const std::string path = folder + "/../模型.sprat";
  for (const char* text : {"old", "new\r\n\n\x1a"}) {
    system::OutputFile file(path);
    file.write(text);
    file.commit();
  }
  EXPECT_EQ(system::InputFile(path, 100).bytes(), "new\r\n\n\x1a");
  EXPECT_EQ(system::InputFile(folder + "/log0", 100).bytes(), "first");
  EXPECT_TRUE(system::is_regular_file(path));
  EXPECT_FALSE(system::is_regular_file(folder));
  EXPECT_TRUE(system::same_file(folder + "/./new", folder + "/new"));
  EXPECT_EQ(system::path_text(system::as_path(path)), path);
}

/// The text, followed by what stopped the decoding. The output is taken a character at a time.
std::string decoded(const char* encoding, std::string bytes) {
  iconv_t decoder = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(decoder) == -1) return "<unknown>";
  std::string text;
  char* in = bytes.data();
  for (std::size_t left = bytes.size(); left > 0;) {
    std::array<char, 4> block{};
    char* out = block.data();
    std::size_t room = block.size();
    const bool stopped = iconv(decoder, &in, &left, &out, &room) == SIZE_MAX && errno != E2BIG;
    const bool cut = errno == EINVAL;
    text.append(block.data(), out);
    if (!stopped) continue;
    text += cut ? "<cut>" : "<wrong>";
    break;
  }
  iconv_close(decoder);
  return text;
}

// On Linux this runs against the C library's iconv, which is the measure for our own on Windows.
TEST(Decoding, IsTheSameOnEverySystem) {
  EXPECT_EQ(decoded("gb18030", "a\xca\xfd\xbe\xdd,"), "a数据,");
  EXPECT_EQ(decoded("gb18030", "a\xca"), "a<cut>");
  EXPECT_EQ(decoded("gb18030", "a\xca,"), "a<wrong>");
  EXPECT_EQ(decoded("gb18030", "a\xff,"), "a<wrong>");
  EXPECT_EQ(decoded("windows-1252", "\x80\xe9\x81"), "€é<wrong>");
  EXPECT_EQ(decoded("iso-8859-1", "\x80\xe9"), "\xc2\x80é");
  EXPECT_EQ(decoded("ISO-8859-15", "\xa4"), "€");
  EXPECT_EQ(decoded("windows-1251", "\xc4\xe0"), "Да");
  EXPECT_EQ(decoded("koi8-r", "\xe4\xc1"), "Да");
  EXPECT_EQ(decoded("shift_jis", "\x95\x5c\xb1"), "表ｱ");
  EXPECT_EQ(decoded("euc-jp", "\xc9\xbd"), "表");
  EXPECT_EQ(decoded("euc-kr", "\xc7\xd1"), "한");
  EXPECT_EQ(decoded("big5", "\xbc\xc6"), "數");
  EXPECT_EQ(decoded("ascii", "a\xe9"), "a<wrong>");
  EXPECT_EQ(decoded("utf-8", "é🐟\xc0\x80"), "é🐟<wrong>");
  EXPECT_EQ(decoded("utf-16", "\xfe\xff\0a\xd8\x3d\xdc\x1f"s), "a🐟");
  EXPECT_EQ(decoded("utf-16", "\xff\xfex\0"s), "x");
  EXPECT_EQ(decoded("utf-16le", "x\0\x3d\xd8"s), "x<cut>");
  EXPECT_EQ(decoded("utf-16le", "\x1f\xdcx\0"s), "<wrong>");
  EXPECT_EQ(decoded("utf-32be", "\0\1\xf4\x1f\0\0\xd8\0"s), "🐟<wrong>");
  EXPECT_EQ(decoded("cp1", "a"), "<unknown>");
  EXPECT_EQ(decoded("klingon", "a"), "<unknown>");
}

}  // namespace
}  // namespace sprat::test
