#include <gmock/gmock.h>

#include <random>

#include "support/scratch.h"
#include "system/child.h"
#include "system/files.h"
#include "system/library.h"
#include "system/processes.h"
#include "system/windows/launch.h"

namespace sprat::test {
namespace {

namespace win32 = system::win32;

using testing::HasSubstr;

TEST(CommandLines, GiveBackTheirWords) {
  const std::vector<std::string> pieces = {"a", " ", "\t", "\"", "\\", "\\\\", "é", "&", "%X%"};
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  for (int round = 0; round < 2000; ++round) {
    std::vector<std::string> words = {R"(C:\Program Files\a.exe)", "", "", ""};
    for (int piece = 0; piece < 9; ++piece) words[1 + random() % 3] += pieces[random() % 9];
    ASSERT_EQ(win32::split_command(win32::join_command(words)), words);
  }
}

TEST(LongPaths, AreMarkedOnlyWhenLong) {
  const std::string name(250, 'n');
  EXPECT_EQ(win32::long_path("C:/a/../b"), LR"(C:\b)");
  EXPECT_EQ(win32::long_path("C:/a/../" + name), LR"(\\?\C:\)" + win32::wide(name));
  EXPECT_EQ(win32::long_path("//host/share/" + name),
            LR"(\\?\UNC\host\share\)" + win32::wide(name));
}

TEST(OutputFile, SaysAtOnceThatAnotherProgramHoldsTheTarget) {
  const Scratch scratch;
  const std::string path = scratch.write("open.csv", "old");
  const win32::Handle spreadsheet(::CreateFileW(win32::wide(path).c_str(), GENERIC_READ,
                                                FILE_SHARE_READ, nullptr, OPEN_EXISTING, 0,
                                                nullptr));
  EXPECT_THAT(error_from([&] { system::check_writable(path); }),
              HasSubstr("Close it in the program"));
  EXPECT_EQ(system::InputFile(path, 100).bytes(), "old");
}

TEST(OutputFile, KnowsWindowsNames) {
  const Scratch scratch;
  EXPECT_TRUE(system::is_stream("NUL"));
  system::OutputFile nowhere("nul");
  nowhere.write("x");
  nowhere.commit();
  EXPECT_THAT(error_from([&] { system::check_writable(scratch.path("12:30.sprat")); }),
              HasSubstr("a name cannot hold"));
  EXPECT_TRUE(system::same_file(scratch.path("NEW.csv"), scratch.path("new.CSV")));
}

TEST(Library, IsFoundByItsWindowsName) {
  const system::Library library({"libm.so.6", "missing.dll", "kernel32.dll"});
  DWORD(WINAPI * process_id)() = nullptr;
  ASSERT_TRUE(library.find("GetCurrentProcessId", process_id));
  EXPECT_EQ(process_id(), system::this_process());
  EXPECT_EQ(system::Library({"missing.dll"}).fault(), "");
  const Scratch scratch;
  EXPECT_THAT(system::Library({scratch.write("bad.dll", "text")}).fault(), HasSubstr("bad.dll: "));
}

TEST(Processes, ShowTheirVariables) {
  EXPECT_TRUE(system::process_variable(system::this_process(), "path"));
  EXPECT_FALSE(system::process_variable(system::this_process(), "PAT"));
}

TEST(Coprocess, IsSpokenToAndHeard) {
  system::Coprocess shell({"cmd", "/c", "set /p HEARD=& set HEARD& echo oops 1>&2"});
  ASSERT_TRUE(shell.write("fish\r\n"));
  std::string output;
  while (shell.read(output, 1)) continue;
  EXPECT_THAT(output, HasSubstr("HEARD=fish"));
  EXPECT_THAT(shell.error_output(), HasSubstr("oops"));
  EXPECT_THAT(error_from([] { system::Coprocess({"no-such-program"}); }),
              HasSubstr("no such program"));
}

}  // namespace
}  // namespace sprat::test
