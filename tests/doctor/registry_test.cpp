// test_causes.py checks each cause's sentences, sample script and row in the manual.
#include <gtest/gtest.h>

#include <filesystem>
#include <set>

#include "doctor/rules/rule.h"
#include "system/files.h"

namespace sprat::doctor {
namespace {

TEST(Registry, HasEveryFileOfTheFolderInTheOrderOfTheirNames) {
  std::set<std::string> files;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(system::as_path(SPRAT_RULES))) {
    if (entry.path().extension() == ".cpp") files.insert(system::path_text(entry.path().stem()));
  }
  std::vector<std::string> names;
  names.reserve(all_causes.size());
  for (const Cause& each : all_causes) names.emplace_back(each.name);
  EXPECT_EQ(names, std::vector<std::string>(files.begin(), files.end()));
}

TEST(Registry, EveryCauseHasACheckAndATitleOfItsOwnInBothLanguages) {
  std::set<std::string_view> titles = {""};
  for (const auto& [name, rule] : all_causes) {
    EXPECT_TRUE(rule->check_run || rule->check_loader || rule->check_trials || rule->cure_line)
        << name;
    EXPECT_TRUE(titles.insert(rule->title.english).second) << name;
    EXPECT_TRUE(titles.insert(rule->title.chinese).second) << name;
  }
}

}  // namespace
}  // namespace sprat::doctor
