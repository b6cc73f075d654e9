#include "table/spelling.h"

#include "reading.h"

namespace sprat::test {
namespace {

using Places = std::vector<std::optional<std::size_t>>;

TEST(Folding, IgnoresCaseFormAndSpacing) {
  for (const auto& [first, second] :
       std::vector<std::pair<std::string, std::string>>{{"GRÖSSE", "gro\u0308ße"},
                                                        {"ŁÓDŹ", "łódź"},
                                                        {"Йошкар-Ола", "и\u0306ошкар-ола"},
                                                        {"VIỆT", "vie\u0323\u0302t"},
                                                        {"ΟΔΌΣ", "οδός"},
                                                        {"ガ", "カ\u3099"},
                                                        {"한", "\u1112\u1161\u11ab"},
                                                        {"New \u00a0York", "ｎｅｗ york"}}) {
    EXPECT_EQ(table::folded(first), table::folded(second)) << first;
  }
  EXPECT_NE(table::folded("año"), table::folded("ano"));
  EXPECT_EQ(table::words_of("用户userID_2"), (Strings{"用户", "user", "id"}));
}

TEST(Folding, MatchesNamesOnlyWhereOneCanBeMeant) {
  const auto places = [](const Strings& wanted, const Strings& names) {
    return table::match_names(wanted, names);
  };
  EXPECT_EQ(places({"body mass", "Âge"}, {"âge", "Body_Mass"}), (Places{1, 0}));
  EXPECT_EQ(places({"t", "T"}, {"T", "t"}), (Places{1, 0}));
  EXPECT_EQ(places({"t", "T"}, {"T"}), (Places{none, 0}));
  EXPECT_EQ(places({"age"}, {"Age", "AGE"}), Places{none});
  EXPECT_EQ(places({"a_b", "ab"}, {"A B"}), (Places{none, none}));
  EXPECT_EQ(places({"x1_1", "-5"}, {"x11", "5"}), (Places{none, none}));
}

}  // namespace
}  // namespace sprat::test
