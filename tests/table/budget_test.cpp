// A table that is read within a budget is the table that is read without one.
#include <algorithm>
#include <array>
#include <chrono>
#include <filesystem>

#include "base/random.h"
#include "describe.h"
#include "packing.h"
#include "picking.h"
#include "support/empty_cache.h"
#include "support/platform.h"
#include "table/cells/external_sorter.h"

namespace sprat::test {
namespace {

/// Holds nothing, so all that can go to disk does.
const table::Budget nothing(1);

class WithinBudget : public testing::Test {
 protected:
  table::Table read_within(const table::Budget& budget, std::string_view text,
                           const std::vector<table::ColumnRequest>& requests = {}) {
    return table::Data("t.csv", text).open({}, pool, nullptr, budget, 4000)->read(requests);
  }

  /// For a first column with more levels than the budget can list. Returns its table.
  table::Table expect_same_decisions(const std::string& text) {
    const table::Table whole = read_within({}, text);
    table::Table bounded = read_within(nothing, text);
    EXPECT_EQ(describe_decisions(bounded), describe_decisions(whole));
    const table::Column& column = bounded.columns[0];
    table::Cells cells(column);
    for (std::size_t row = 0; row < whole.rows && column.is_coded(); ++row) {
      const std::string& level = column.levels.at(cells.code(row));
      if (!level.empty() && level != whole.columns[0].levels[whole.columns[0].codes[row]]) {
        ADD_FAILURE() << "row " << row << " has " << level;
        break;
      }
    }
    return bounded;
  }

  EmptyCache cache;
  ThreadPool pool{3};
};

TEST_F(WithinBudget, ValuesKindsWarningsAndErrorsAreTheSame) {
  const std::vector<Strings> kinds = {{"1", "2", "7"},
                                      {"2.5", "-3e2", "0.125", ""},
                                      {"\"1,5\"", "\"2,25\"", "3"},
                                      {"16777217", "16777219", "1e300"},
                                      {"51.50001", "51.50002"},
                                      {"red", "Green", "\"a\nb\"", "NA"},
                                      {"3/4/2025", "5/6/2024", "1/1/2020 9:30"},
                                      {"true", "false"},
                                      {"$2", "$3.50"}};
  const Strings surprises = {"x",   "green", "13/4/2025", "007", "\"1,234\"", "9 €", "5\"",
                             "12%", "1e40",  "09:30",     "?",   "\"",        "1,2"};
  check_property(250, [&] {
    std::vector<const Strings*> columns(pick(1, 5));
    std::string text;
    for (std::size_t at = 0; at < columns.size(); ++at) {
      columns[at] = &kinds[pick(0, kinds.size())];
      text += fmt::format("{}c{}", at > 0 ? "," : "", at);
    }
    const std::string line_end = pick({"\n", "\r\n", "\n\n", ",\n"});
    // Surprises come mostly in the last rows, when all seems settled.
    for (std::size_t left = pick(0, 70); left > 0; --left) {
      text += line_end;
      if (pick(0, 60) == 0) text += joined({"# note\n", "\n", "c0\n", "Total"}, 2);
      for (std::size_t at = 0; at < columns.size(); ++at) {
        text += at > 0 ? "," : "";
        text += pick(0, left <= 3 ? 5 : 300) == 0 ? pick(surprises) : pick(*columns[at]);
      }
    }
    if (pick(0, 8) == 0) text += pick({"\xe9", "\xc3\xa9\xc3\xa9\xc3\xa9\xff"});
    const std::array forms = {text, gzip(text), zstd(text),
                              "\xff\xfe" + utf16(std::u16string(text.begin(), text.end()), false)};
    const std::string& bytes = forms[pick(0, forms.size())];
    const table::Budget budget(std::array<std::size_t, 3>{1, 2000, 5000}[pick(0, 3)]);
    RC_ASSERT(describe_reading(bytes, {}, nullptr, pool, pick(1, 90), budget) ==
              describe_reading(bytes, {}, nullptr, pool, table::default_chunk_size));
  });
}

TEST_F(WithinBudget, NoCellStaysInMemoryAndNoFileHasAName) {
  const table::Table table = read_within(nothing, "a,b,c\n" + lines(500, [](int row) {
                                                    return fmt::format("{},w,1e{}", row, row % 90);
                                                  }));
  EXPECT_EQ(table::bytes_held(table), 0);
  EXPECT_EQ(table::Cells(table.columns[0]).number(499), 499);
  EXPECT_EQ(table::Cells(table.columns[2]).number(89), 1e89);
  EXPECT_EQ(cache.files().empty(), !on_windows);  // There a file has its name until it is closed.
}

TEST_F(WithinBudget, GatheredRowsKeepTheirCellsAndLines) {
  const table::Table table = read_within(nothing, "a,b\n" + lines(100, [](int row) {
                                                    return fmt::format("{}.5,w{}\n", row, row % 3);
                                                  }));
  const Reading part = {{}, table::gather_rows(table, std::vector<std::uint32_t>{1, 50, 99})};
  EXPECT_EQ(part.numbers(0), (Numbers{1.5, 50.5, 99.5}));
  EXPECT_EQ(part.labels(1), (Strings{"w1", "w2", "w0"}));
  EXPECT_EQ(part.table.place(1), "t.csv line 102");
}

/// `cell(row)` for 6,000 rows, then `last` on some more.
template <typename Make>
std::string many_levels(const Make& cell, const Strings& last = {}) {
  std::string text = "a,b\n" + lines(6000, [&](int row) { return cell(row) + ",1"; });
  for (const std::string& extra : last) text += extra + ",1\n";
  return text;
}

TEST_F(WithinBudget, IdentifiersAndTextAreCountedWithoutBeingListed) {
  const table::Table table =
      expect_same_decisions(many_levels([](int row) { return fmt::format("k{}", row); }));
  EXPECT_EQ(table.columns[0].level_count(), 6000);
  EXPECT_LT(table.columns[0].levels.size(), 3000);

  // Only the rows that are not listed make it text.
  const auto words = [](int row) {
    return fmt::format("k{}{}", row, row > 3500 ? " a b c d e f" : "");
  };
  EXPECT_EQ(expect_same_decisions(many_levels(words)).columns[0].kind, ColumnKind::text);
}

TEST_F(WithinBudget, ALateLevelStillOverturnsADecision) {
  const auto sparse = [](int row) { return row % 5 == 0 ? "unknown" : fmt::format("{}.5", row); };
  EXPECT_EQ(expect_same_decisions(many_levels(sparse, {"a", "b"})).columns[0].kind,
            ColumnKind::number);
  EXPECT_EQ(expect_same_decisions(many_levels(sparse, {"a", "b", "c"})).columns[0].kind,
            ColumnKind::category);

  const auto lengths = [](int row) { return fmt::format("{}A", row); };
  EXPECT_EQ(expect_same_decisions(many_levels(lengths)).warnings.at(0).code, "units_in_cells");
  EXPECT_TRUE(expect_same_decisions(many_levels(lengths, {"3C"})).warnings.empty());
  EXPECT_EQ(
      expect_same_decisions(many_levels(lengths, {"\"a,1\nb,1\nc,1\nd\""})).warnings.at(0).code,
      "rows_in_cell");
}

TEST_F(WithinBudget, CommonAndNeededLevelsAreListedWhereverTheyFirstAppear) {
  const std::string text =
      many_levels([](int row) { return fmt::format("k{}", row); }, {"late", "once", "late"});
  EXPECT_THAT(expect_same_decisions(text).columns[0].levels,
              testing::AllOf(testing::Contains("late"), testing::Not(testing::Contains("once"))));
  const table::ColumnRequest request = {
      .needed = [](const std::string& level) { return level == "once"; }};
  EXPECT_THAT(read_within(nothing, text, {request, {}}).columns[0].levels,
              testing::Contains("once"));
}

TEST_F(WithinBudget, AFileThatChangesMeanwhileDrawsAWarning) {
  const Scratch scratch;
  const std::string path = scratch.write("t.csv", "a,b\n1,2\n3,4\n");
  const auto reader = table::Data(path).open({}, pool, nullptr, nothing);
  EXPECT_TRUE(reader->read().warnings.empty());
  std::filesystem::last_write_time(path,
                                   std::filesystem::last_write_time(path) + std::chrono::hours(1));
  EXPECT_EQ(reader->read().warnings.at(0).code, "source_changed");
}

TEST_F(WithinBudget, AFolderThatCannotBeUsedIsNamed) {
  const Scratch scratch;
  EXPECT_THAT(error_from([] { const system::ScratchFile file(std::uint64_t{1} << 62); }),
              testing::AllOf(HasSubstr("needs another"), HasSubstr("SPRAT_CACHE_DIR")));
  system::set_variable("SPRAT_CACHE_DIR", scratch.write("a-file", ""));
  EXPECT_THAT(error_from([&] { read_within(nothing, "a,b\n1,2\n"); }),
              HasSubstr("a-file: cannot keep the table on disk here"));
}

TEST_F(WithinBudget, SortingOnDiskLosesNothing) {
  for (const std::size_t count : {0, 1, 64, 65, 128, 5000}) {
    Random random(count);
    std::vector<std::size_t> items(count);
    table::ExternalSorter<std::size_t> sorter(1);
    for (std::size_t& item : items) sorter.add(item = random.below(1000));
    std::vector<std::size_t> sorted;
    std::move(sorter).drain([&](std::size_t item) { sorted.push_back(item); });
    std::ranges::sort(items);
    EXPECT_EQ(sorted, items);
  }
}

}  // namespace
}  // namespace sprat::test
