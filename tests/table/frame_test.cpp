// Tables in memory. tests/python reads those of real libraries.
#include <fmt/core.h>

#include <array>
#include <cstring>
#include <memory>

#include "describe.h"
#include "reading.h"
#include "support/empty_cache.h"
#include "support/property.h"
#include "table/frame.h"
#include "table/frames/arrow_abi.h"

namespace sprat::test {
namespace {

std::size_t below(std::size_t bound) {
  return *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, bound));
}

Reading read_frame(const table::Data& data, std::size_t threads = 1,
                   const table::Budget& budget = {}) {
  ThreadPool pool(threads);
  const auto reader = data.open({}, pool, nullptr, budget);
  return {reader->layout(), reader->read()};
}

/// Without the places, which differ between a file and a frame.
std::string contents(Reading reading) {
  Strings codes = reading.codes();
  std::erase(codes, "numbers_merged");
  reading.table.lines = {};
  reading.table.warnings.clear();
  std::string text = describe(reading.table);
  for (const table::Column& column : reading.table.columns)
    text += fmt::format(" {} {}", column.is_wide(), column.format.percent);
  for (const std::string& code : codes) text += " " + code;
  return text;
}

template <typename T>
table::Array numbers_of(table::NumberType type, const T* first, std::size_t rows,
                        std::size_t step = 1, table::Bits present = {}) {
  return {rows, table::Numbers{type, reinterpret_cast<const std::byte*>(first),
                               static_cast<std::ptrdiff_t>(step * sizeof(T)), present}};
}

table::Array strings_of(const Strings& dictionary, const std::vector<std::int32_t>& codes) {
  return {codes.size(),
          table::dictionary_strings(
              table::plain_strings({}, [=](std::size_t at) { return dictionary[at]; }),
              dictionary.size(), [=](std::size_t row) { return codes[row]; })};
}

TEST(Frame, TextIsReadAsInAFile) {
  const Strings cells = {"1",   "2.5",        "1,234",    "",   "NA",         "x",
                         "007", "3/4/2025",   "$2",       "5%", "true",       " 4",
                         "inf", "13/04/2025", "16777217", "X.", "2024-03-05", "12345678901234567"};
  check_property(300, [&] {
    const std::size_t rows = 1 + below(40);
    std::array<std::vector<std::int32_t>, 2> codes;
    const std::array usual = {below(cells.size()), below(cells.size())};
    std::string text = "a\tb\tc\n";
    for (std::size_t row = 0; row < rows; ++row) {
      for (std::size_t at = 0; at < 2; ++at) {
        const std::size_t cell = below(5) == 0 ? below(cells.size()) : usual[at];
        codes[at].push_back(static_cast<std::int32_t>(cell));
        text += cells[cell] + "\t";
      }
      text += "1\n";
    }
    const double one = 1;
    const table::Frame frame = {
        .rows = rows,
        .columns = {{"a", {strings_of(cells, codes[0])}},
                    {"b", {strings_of(cells, codes[1])}},
                    {"c", {numbers_of(table::NumberType::f64, &one, rows, 0)}}}};
    RC_ASSERT(contents(read_frame(frame)) == contents(read(text, {.header = true})));
  });
}

TEST(Frame, NumbersAreReadAsInAFileHoweverTheyAreCut) {
  constexpr std::size_t rows = 150'000;  // Two tasks.
  std::vector<double> reals(rows);
  std::vector<std::int64_t> wholes(rows);
  std::vector<std::uint8_t> present(rows / 8 + 2, 0xff);
  present[100] = 0xfe;  // Row 797, after the offset of 3.
  std::string text = "real,whole,code\n";
  std::vector<std::uint64_t> codes(rows);
  for (std::size_t row = 0; row < rows; ++row) {
    reals[row] = row % 70'000 == 69'999 ? HUGE_VAL : static_cast<double>(row % 1000) / 7;
    wholes[row] = row == rows - 1 ? (1 << 24) + 1 : -static_cast<std::int64_t>(row % 9);
    codes[row] = 18'000'000'000'000'000'000U + row % 3;
    text += fmt::format("{},{},{}\n", reals[row], row == 797 ? "" : fmt::format("{}", wholes[row]),
                        codes[row]);
  }
  table::FrameColumn cut = {"real"};
  for (const auto& [first, count] :
       {std::pair<std::size_t, std::size_t>{0, 255}, {255, 0}, {255, 2}, {257, rows - 257}})
    cut.append(numbers_of(table::NumberType::f64, reals.data() + first, count));
  const table::Array gapped =
      numbers_of(table::NumberType::i64, wholes.data(), rows, 1, {present.data(), 3});
  const table::Array long_codes = numbers_of(table::NumberType::u64, codes.data(), rows);
  const table::Frame frame = {
      .name = "X", .rows = rows, .columns = {cut, {"whole", {gapped}}, {"code", {long_codes}}}};

  const Reading actual = read_frame(frame, 3);
  const Reading expected = read(text);
  EXPECT_TRUE(actual.numbers(0) == expected.numbers(0));
  EXPECT_TRUE(actual.numbers(1) == expected.numbers(1));
  EXPECT_TRUE(actual.labels(2) == expected.labels(2));
  EXPECT_EQ(actual[2].levels.size(), 3);
  EXPECT_THAT(actual.warning("stray_values"),
              HasSubstr("X row 69999 (from 0): \"inf\" in column \"real\" is not a number and was "
                        "read as missing, like 1 later cell"));
}

TEST(Frame, WithinABudgetItIsTheSameTableOnDisk) {
  const EmptyCache cache;
  constexpr std::size_t rows = 1000;  // Four batches of text.
  std::vector<double> small(rows);
  std::vector<double> large(rows);
  std::vector<std::int32_t> codes(rows);
  for (std::size_t row = 0; row < rows; ++row) {
    small[row] = row == 700 ? HUGE_VAL : static_cast<double>(row) / 7;
    large[row] = 1e300 / static_cast<double>(row + 1);
    codes[row] = row == 900 ? 3 : static_cast<std::int32_t>(row * row % 7 % 4) - 1;
  }
  const table::Frame frame = {
      .rows = rows,
      .columns = {
          {"small", {numbers_of(table::NumberType::f64, small.data(), rows)}},
          {"large", {numbers_of(table::NumberType::f64, large.data(), rows)}},
          {"words", {strings_of({"red", "NA", " blue", "Red"}, codes)}},
          {"prices", {strings_of({"1,5", "2,25", "3", "x"}, codes)}},
          {"dates", {strings_of({"1/2/2024", "3/4/2024", "5/6/2024", "7/13/2024"}, codes)}}}};
  const table::Table bounded = read_frame(frame, 2, table::Budget(1)).table;
  EXPECT_EQ(table::bytes_held(bounded), 0);
  EXPECT_EQ(describe(bounded), describe(read_frame(frame).table));
}

/// Batches of records, each sliced to its last two, with a column of strings that is sliced too.
struct Producer {
  std::array<std::int32_t, 5> offsets = {0, 1, 2, 5, 5};
  std::uint8_t present = 0b0111;
  std::array<const void*, 3> buffers = {&present, offsets.data(), "abcde"};
  ArrowArray strings = {
      .length = 3, .null_count = -1, .offset = 1, .n_buffers = 3, .buffers = buffers.data()};
  ArrowArray* child = &strings;
  ArrowSchema field = {.format = "u", .name = "s"};
  ArrowSchema* fields = &field;
  int batches = 1;
  bool fails = false;
  int held = 0;
  int most_held = 0;

  static Producer& of(void* data) { return *static_cast<Producer*>(data); }

  template <typename Structure>
  void lend(Structure& structure) {
    most_held = std::max(most_held, ++held);
    structure.private_data = this;
    structure.release = [](Structure* own) {
      --of(own->private_data).held;
      own->release = nullptr;
    };
  }

  ArrowArrayStream stream() {
    return {[](ArrowArrayStream* self, ArrowSchema* out) {
              Producer& producer = of(self->private_data);
              *out = {.format = "+s", .n_children = 1, .children = &producer.fields};
              producer.lend(*out);
              return 0;
            },
            [](ArrowArrayStream* self, ArrowArray* out) {
              Producer& producer = of(self->private_data);
              if (producer.batches-- == 0) return producer.fails ? 5 : 0;
              *out = {.length = 2, .offset = 1, .n_children = 1, .children = &producer.child};
              producer.lend(*out);
              return 0;
            },
            [](ArrowArrayStream*) { return "no disk."; }, [](ArrowArrayStream*) {}, this};
  }
};

TEST(Arrow, OffsetsAddUpAndArraysLiveAsLongAsTheFrame) {
  Producer producer;
  ArrowArrayStream stream = producer.stream();
  auto frame = std::make_unique<table::Frame>();
  frame->rows = table::add_arrow_stream(stream, *frame, false);
  EXPECT_EQ(read_frame(*frame).labels(0), (Strings{"cde", ""}));
  EXPECT_EQ(producer.held, 1);
  frame.reset();
  EXPECT_EQ(producer.held, 0);
}

TEST(Arrow, AStreamIsHeldABatchAtATime) {
  const EmptyCache cache;
  Producer producer;
  producer.batches = 300;
  ArrowArrayStream stream = producer.stream();
  const table::Table table = read_frame({"X", stream}, 1, table::Budget(1)).table;
  EXPECT_EQ(producer.most_held, 2);  // With the schema.
  EXPECT_EQ(table.rows, 600);
  EXPECT_EQ(table::bytes_held(table), 0);
  EXPECT_EQ(table.columns[0].levels, Strings{"cde"});
  EXPECT_EQ(table.columns[0].missing, 300);
}

TEST(Arrow, AStreamThatFailsSaysWhyAndLeaksNothing) {
  Producer producer;
  producer.fails = true;
  ArrowArrayStream stream = producer.stream();
  EXPECT_THAT(error_from([&] {
                table::Frame frame = {.name = "X"};
                table::add_arrow_stream(stream, frame, false);
              }),
              HasSubstr("X: its Arrow stream failed: no disk."));
  EXPECT_EQ(producer.held, 0);
}

}  // namespace
}  // namespace sprat::test
