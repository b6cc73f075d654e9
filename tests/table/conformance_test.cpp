// maxogden/csv-spectrum and sineemore/csv-test-data, from the folder SPRAT_CSV_SUITES.
#include <filesystem>
#include <nlohmann/json.hpp>

#include "reading.h"

namespace sprat::test {
namespace {

namespace fs = std::filesystem;

/// A suite lists either rows of cells, or objects keyed by the header.
void expect_cells(const fs::path& csv, const fs::path& json) {
  const auto expected = nlohmann::json::parse(read_file(system::path_text(json)));
  const bool keyed = expected.empty() || expected[0].is_object();
  ThreadPool pool(1);
  const auto reader = table::Data(system::path_text(csv)).open({.header = keyed}, pool);
  auto found = nlohmann::json::array();
  for (const Strings& row : reader->preview(100)) {
    nlohmann::json& entry = found.emplace_back();
    for (std::size_t column = 0; column < row.size(); ++column) {
      (keyed ? entry[reader->layout().names[column]] : entry[column]) = row[column];
    }
  }
  EXPECT_EQ(found, expected);
}

bool is_refused_or_warned_of(const fs::path& csv) {
  try {
    return !read(read_file(system::path_text(csv))).table.warnings.empty();
  } catch (const Error&) {
    return true;
  }
}

void check_suite(const fs::path& folder) {
  int files = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const fs::path& csv = entry.path();
    SCOPED_TRACE(csv);
    ++files;
    const std::string name = system::path_text(csv.stem());
    if (name == "bad-header-wrong-header") {  // Valid CSV, with other names than the suite wants.
      EXPECT_EQ(read(read_file(system::path_text(csv))).layout.names.size(), 3);
    } else if (name.starts_with("bad-")) {
      EXPECT_TRUE(is_refused_or_warned_of(csv));
    } else {
      expect_cells(csv, folder.parent_path() / "json" / (name + ".json"));
    }
  }
  EXPECT_GT(files, 0);
}

TEST(Conformance, CsvSpectrum) { check_suite(SPRAT_CSV_SUITES "/csv-spectrum/csvs"); }
TEST(Conformance, CsvTestData) { check_suite(SPRAT_CSV_SUITES "/csv-test-data/csv"); }

}  // namespace
}  // namespace sprat::test
