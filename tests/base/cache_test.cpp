#include "system/files.h"

#include "support/empty_cache.h"

namespace sprat::test {
namespace {

TEST(Cache, GivesBackWhatWasStoredWhateverItsSize) {
  const EmptyCache cache;
  for (const std::size_t size : {0, 5, 3'000'000}) {
    const std::string key = std::to_string(size);
    EXPECT_EQ(system::read_cached(key), std::nullopt);
    system::write_cached(key, std::string(size, '\0'));
    EXPECT_EQ(system::read_cached(key), std::string(size, '\0'));
  }
}

TEST(Cache, TakesADamagedEntryForAMissingOne) {
  const EmptyCache cache;
  system::write_cached("key", "value");
  const std::string path = cache.files().begin()->first;
  const std::string whole = read_file(path);
  for (std::size_t at = 0; at < whole.size(); ++at) {
    for (const std::string& damaged :
         {whole.substr(0, at), std::string(whole).replace(at, 1, "#")}) {
      std::ofstream(path, std::ios::binary) << damaged;
      EXPECT_EQ(system::read_cached("key"), std::nullopt) << damaged;
    }
  }
}

TEST(Cache, StaysBoundedAndLeavesOtherFilesAlone) {
  const EmptyCache cache;
  std::ofstream(system::cache_folder() + "/notes.txt") << "mine";
  for (int entry = 0; entry < 405; ++entry) system::write_cached(std::to_string(entry), "");
  EXPECT_EQ(cache.files().size(), 401);
  EXPECT_EQ(read_file(system::cache_folder() + "/notes.txt"), "mine");
}

TEST(Cache, WorksWithoutAFolder) {
  const EmptyCache cache;
  const Scratch scratch;
  for (const std::string& folder : {std::string(), scratch.write("file", "") + "/cache"}) {
    system::set_variable("SPRAT_CACHE_DIR", folder);
    system::write_cached("key", "value");
    EXPECT_EQ(system::read_cached("key"), std::nullopt);
  }
}

}  // namespace
}  // namespace sprat::test
