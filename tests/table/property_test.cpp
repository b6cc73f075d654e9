#include "describe.h"
#include "picking.h"
#include "table/values.h"

namespace sprat::test {
namespace {

std::string encoded(const std::string& cell, char delimiter) {
  if (cell.find_first_of(std::string("\"\r\n") + delimiter) == std::string::npos && pick(0, 4) > 0)
    return cell;
  std::string text = "\"";
  for (const char c : cell) text.append(c == '"' ? 2 : 1, c);
  return text + "\"";
}

TEST(Property, WrittenCellsComeBackInAnyChunks) {
  ThreadPool pool(3);
  check_property(200, [&] {
    const char delimiter = ",;\t|"[pick(0, 4)];
    std::string text = fmt::format("n{0}text{0}half\n", delimiter);
    std::vector<Strings> rows(pick(1, 25));
    std::vector<std::size_t> starts;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      starts.push_back(1 + table::count_line_ends(text));
      rows[row] = {
          std::to_string(row),
          "<" + joined({"a", " ", "\"", ",", ";", "\t", "\n", "\r", "\r\n", "é", "\n1,x,2\n"}, 6) +
              ">",
          fmt::format("{}.5", row)};
      for (const std::string& cell : rows[row]) text += encoded(cell, delimiter) + delimiter;
      text.pop_back();
      text += pick({"\n", "\r\n", "\r", "\n\n"});
    }

    const auto reader = table::Data("t.csv", text).open({}, pool, nullptr, {}, pick(1, 60));
    RC_ASSERT(reader->preview(rows.size() + 1) == rows);
    const table::Table table = reader->read();
    RC_ASSERT(table.rows == rows.size());
    const table::Column& cells = table.columns[1];
    for (std::size_t row = 0; row < rows.size(); ++row) {
      RC_ASSERT(table.lines.line(row) == starts[row]);
      RC_ASSERT(cells.levels[cells.codes[row]] == rows[row][1]);
      RC_ASSERT(table.columns[2].number(row) == static_cast<double>(row) + 0.5);
    }
  });
}

TEST(Property, ThreadsChangeNothingEvenInAMalformedFile) {
  ThreadPool one(1);
  ThreadPool three(3);
  const Strings cells = {"1",         "2.5",      "-3e2",         "",    "NA",  "x",
                         "\"1,234\"", "\"a\nb\"", "\"\n\"\"\n\"", "5\"", "007", "3/4/2025",
                         "$2",        "16777217", "true",         " 4"};
  check_property(300, [&] {
    std::string text = "a,b\n";
    for (std::size_t rows = pick(0, 30); rows > 0; --rows) {
      text += pick(0, 12) == 0 ? joined({"\"", ",", "\n", "\r", "#", "a,b", " "}, 3)
                               : (pick(0, 8) == 0 ? pick(cells) : "1.5") + "," + pick(cells);
      text += "\n";
    }
    RC_ASSERT(describe_reading(text, {}, nullptr, three, pick(1, 40)) ==
              describe_reading(text, {}, nullptr, one, table::default_chunk_size));
  });
}

TEST(Property, FloatsSurviveEveryUsualSpelling) {
  check_property(50, [] {
    Numbers values = {0, 1};
    for (std::size_t count = pick(0, 60); count > 0; --count) {
      const auto mantissa = static_cast<float>(pick(0, 1 << 24)) * (pick(0, 2) == 0 ? 1.0F : -1.0F);
      values.emplace_back(std::ldexp(mantissa, -static_cast<int>(pick(0, 60))));
    }
    std::string text;
    for (const std::optional<double> value : values) {
      text +=
          fmt::format("{},{},{:.18e},{:.9g}\n", static_cast<float>(*value), *value, *value, *value);
    }
    const Reading result = read(text);
    for (std::size_t column = 0; column < 4; ++column) RC_ASSERT(result.numbers(column) == values);
  });
}

}  // namespace
}  // namespace sprat::test
