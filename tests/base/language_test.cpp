#include "base/language.h"

#include <gtest/gtest.h>

#include <thread>

#include "base/text.h"
#include "base/thread_pool.h"

namespace sprat::test {
namespace {

TEST(Language, LastsAsLongAsItsScope) {
  {
    const LanguageScope outer(Language::chinese);
    {
      const LanguageScope inner(Language::english);
      EXPECT_EQ(count_of(1200, "row"), "1,200 rows");
    }
    EXPECT_EQ(count_of(1200, "row"), "1,200 行");
  }
  EXPECT_EQ(count_of(1, "row"), "1 row");
}

TEST(Language, ReordersArgumentsAndLeavesThemAsTheyAre) {
  const LanguageScope scope(Language::chinese);
  EXPECT_EQ(tr("{} on {}", "rows", "{}"), "{} 上的 rows");
  EXPECT_EQ(tr("in no catalogue: {}", 3), "in no catalogue: 3");
  EXPECT_EQ(without_full_stop(tr("interrupted.")), "已中断");
}

TEST(Language, ReachesThePoolForOneCallAndNoOtherThread) {
  ThreadPool pool(3);
  for (const Language language : {Language::chinese, Language::english, Language::chinese}) {
    const LanguageScope scope(language);
    std::vector<Language> seen(3);
    pool.run(3, [&](std::size_t worker) { seen[worker] = current_language(); });
    EXPECT_EQ(seen, std::vector(3, language));
    std::thread([] { EXPECT_EQ(current_language(), Language::english); }).join();
  }
}

}  // namespace
}  // namespace sprat::test
