// tests/cli reads whole runs with TensorBoard's own reader.
#include "report/tensorboard/event_file.h"

#include <gmock/gmock.h>

#include <filesystem>

#include "support/scratch.h"

namespace sprat::report {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

TEST(TensorBoard, ChecksumsMatchRfc3720) {
  EXPECT_EQ(crc32c(std::string(32, '\0')), 0x8a9136aa);
  EXPECT_EQ(crc32c(std::string(32, '\xff')), 0x62a8ab43);
  EXPECT_EQ(crc32c("123456789"), 0xe3069283);
}

TEST(TensorBoard, AFlushShowsEventsWhileTheFileIsOpen) {
  const test::Scratch scratch;
  EventWriter writer(scratch.path("new/run"));
  const fs::path path = fs::directory_iterator(scratch.path("new/run"))->path();
  EXPECT_THAT(path.filename().string(), testing::StartsWith("events.out.tfevents."));
  EXPECT_THAT(test::read_file(path.string()), HasSubstr("brain.Event:2"));
  writer.text("bad\xff", 0, "# one\n\rtwo");
  writer.flush();
  EXPECT_THAT(test::read_file(path.string()),
              testing::AllOf(HasSubstr("bad\\xff"), HasSubstr("    # one\n    \\rtwo\n")));
}

TEST(TensorBoard, WritersNeverShareAFile) {
  const test::Scratch scratch;
  for (int writer = 0; writer < 3; ++writer) EventWriter(scratch.path()).scalar("x", 0, 1e300);
  EXPECT_EQ(std::distance(fs::directory_iterator(scratch.path()), {}), 3);
}

TEST(TensorBoard, ABadFolderIsRefusedAndAGoodOneNotYetMade) {
  const test::Scratch scratch;
  const std::string file = scratch.write("file", "");
  for (const std::string& folder : {file, file + "/below"})
    EXPECT_THAT(test::error_from([&] { system::check_log_folder(folder); }),
                HasSubstr("is not a folder"));
  system::check_log_folder(scratch.path("a/b"));
  EXPECT_FALSE(fs::exists(scratch.path("a")));
}

}  // namespace
}  // namespace sprat::report
