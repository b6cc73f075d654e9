#include "system/files.h"

#include <gmock/gmock.h>

#include "support/platform.h"
#include "support/scratch.h"

namespace sprat::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

TEST(InputFile, ReadsSmallAndMappedFiles) {
  const Scratch scratch;
  for (const std::size_t size : {0, 1, 65536, 65537, 300000}) {
    const std::string bytes(size, 'x');
    const system::InputFile file(scratch.write("données.csv", bytes), 1 << 20);
    file.release(file.bytes());
    EXPECT_EQ(file.bytes(), bytes);
  }
}

TEST(InputFile, NamesWhatCannotBeRead) {
  const Scratch scratch;
  EXPECT_THAT(error_from([&] { system::InputFile(scratch.path("gone.csv"), 100); }),
              HasSubstr("gone.csv: no such file"));
  EXPECT_THAT(error_from([&] { system::InputFile(scratch.path(), 100); }),
              HasSubstr("is a folder"));
  SPRAT_SKIP_ON_WINDOWS("needs /dev/zero");
  EXPECT_THAT(error_from([&] { system::InputFile("/dev/zero", 1 << 20); }),
              HasSubstr("more than 1.0 MiB"));
}

TEST(InputFile, HandsOverWhatItDoesNotMap) {
  const Scratch scratch;
  for (const std::size_t size : {10, 300000}) {
    std::string taken;
    const system::InputFile file(scratch.write("t.csv", std::string(size, 'x')),
                                 [&](std::string_view piece) { taken += piece; });
    EXPECT_EQ(taken.size(), size == 10 ? size : 0);
    EXPECT_EQ(file.bytes().size(), size - taken.size());
  }
}

TEST(OutputFile, KeepsSmallAndLargeWritesInOrder) {
  const Scratch scratch;
  system::OutputFile file(scratch.path("file"));
  std::string expected;
  for (const std::size_t size : {3, 70000, 5, 65000, 600, 1}) {
    const std::string piece(size, static_cast<char>('a' + size % 26));
    file.write(piece);
    expected += piece;
  }
  file.commit();
  EXPECT_EQ(read_file(scratch.path("file")), expected);
}

TEST(OutputFile, LeavesTheTargetAloneUntilCommit) {
  const Scratch scratch;
  const std::string path = scratch.write("model", "old");
  system::OutputFile(path).write(std::string(200000, 'n'));
  EXPECT_EQ(read_file(path), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(scratch.path()), {}), 1);

  system::OutputFile file(path);
  file.write("new");
  file.commit();
  EXPECT_EQ(read_file(path), "new");
}

TEST(OutputFile, KeepsLinksAndPermissions) {
  SPRAT_SKIP_ON_WINDOWS("needs symbolic links and modes");
  const Scratch scratch;
  const std::string target = scratch.write("target", "old");
  fs::permissions(target, fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("target", scratch.path("link"));
  system::OutputFile file(scratch.path("link"));
  file.write("new");
  file.commit();
  EXPECT_TRUE(fs::is_symlink(scratch.path("link")));
  EXPECT_EQ(read_file(target), "new");
  EXPECT_EQ(fs::status(target).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST(OutputFile, ReportsAFullDeviceAndAMissingFolder) {
  SPRAT_SKIP_ON_WINDOWS("needs /dev/full");
  system::OutputFile full("/dev/full");
  full.write("x");
  EXPECT_THAT(error_from([&] { full.commit(); }), HasSubstr("No space left"));
  const Scratch scratch;
  EXPECT_THAT(error_from([&] { system::check_writable(scratch.path("no/model")); }),
              HasSubstr("Create its folder"));
}

TEST(SameFile, SeesThroughSpellings) {
  SPRAT_SKIP_ON_WINDOWS("needs a symbolic link");
  const Scratch scratch;
  const std::string path = scratch.write("a", "");
  fs::create_symlink("a", scratch.path("link"));
  EXPECT_TRUE(system::same_file(path, scratch.path("link")));
  EXPECT_TRUE(system::same_file(scratch.path("new"), scratch.path("./new")));
  EXPECT_FALSE(system::same_file(path, scratch.path("b")));
  EXPECT_FALSE(system::same_file("-", "-"));
}

}  // namespace
}  // namespace sprat::test
