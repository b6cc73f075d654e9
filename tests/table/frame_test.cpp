// Tables in memory. tests/python reads those of real libraries.
#include <fmt/core.h>

#include <array>
#include <cstring>
#include <memory>

#include "describe.h"
#include "reading.h"
#include "support/property.h"
#include "table/frame.h"
#include "table/frames/frame_reader.h"

namespace sprat::test {
namespace {

std::size_t below(std::size_t bound) {
  return *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, bound));
}

Reading read_frame(const table::Frame& frame, std::size_t threads = 1) {
  ThreadPool pool(threads);
  table::FrameReader reader(frame, {}, pool);
  return {reader.layout(), reader.read()};
}

/// Without the places, which differ between a file and a frame.
std::string contents(Reading reading) {
  Strings codes = reading.codes();
  std::erase(codes, "numbers_merged");
  reading.table.lines = {};
  reading.table.warnings.clear();
  std::string text = describe(reading.table);
  for (const table::Column& column : reading.table.columns)
    text += fmt::format(" {} {}", column.wide.size(), column.format.percent);
  for (const std::string& code : codes) text += " " + code;
  return text;
}

template <typename T>
table::NumberRun run_of(table::NumberType type, const T* first, std::size_t rows,
                        std::size_t step = 1) {
  return {type, reinterpret_cast<const std::byte*>(first),
          static_cast<std::ptrdiff_t>(step * sizeof(T)), rows};
}

TEST(Frame, TextIsReadAsInAFile) {
  const Strings cells = {"1",   "2.5",        "1,234",    "",   "NA",         "x",
                         "007", "3/4/2025",   "$2",       "5%", "true",       " 4",
                         "inf", "13/04/2025", "16777217", "X.", "2024-03-05", "12345678901234567"};
  check_property(300, [&] {
    const std::size_t rows = 1 + below(40);
    std::array<table::Words, 2> columns = {table::Words{.spellings = cells},
                                           table::Words{.spellings = cells}};
    const std::array usual = {below(cells.size()), below(cells.size())};
    std::string text = "a\tb\tc\n";
    for (std::size_t row = 0; row < rows; ++row) {
      for (std::size_t at = 0; at < 2; ++at) {
        const std::size_t cell = below(5) == 0 ? below(cells.size()) : usual[at];
        columns[at].codes.push_back(static_cast<std::int32_t>(cell));
        text += cells[cell] + "\t";
      }
      text += "1\n";
    }
    const double one = 1;
    const table::Numbers ones = {.runs = {run_of(table::NumberType::f64, &one, rows, 0)}};
    const table::Frame frame = {.rows = rows,
                                .columns = {{"a", columns[0]}, {"b", columns[1]}, {"c", ones}}};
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
  table::Numbers cut;
  for (const auto& [first, count] :
       {std::pair<std::size_t, std::size_t>{0, 255}, {255, 0}, {255, 2}, {257, rows - 257}})
    cut.runs.push_back(run_of(table::NumberType::f64, reals.data() + first, count));
  table::Numbers gapped = {.runs = {run_of(table::NumberType::i64, wholes.data(), rows)}};
  gapped.runs[0].present = {present.data(), 3};
  const table::Numbers long_codes = {.runs = {run_of(table::NumberType::u64, codes.data(), rows)}};
  const table::Frame frame = {.name = "X",
                              .rows = rows,
                              .columns = {{"real", cut}, {"whole", gapped}, {"code", long_codes}}};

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

/// One batch of records, sliced to its last two, with a column of strings that is sliced too.
struct Producer {
  std::array<std::int32_t, 5> offsets = {0, 1, 2, 5, 5};
  std::uint8_t present = 0b0111;
  std::array<const void*, 3> buffers = {&present, offsets.data(), "abcde"};
  ArrowArray strings = {
      .length = 3, .null_count = -1, .offset = 1, .n_buffers = 3, .buffers = buffers.data()};
  ArrowArray* child = &strings;
  ArrowSchema field = {.format = "u", .name = "s"};
  ArrowSchema* fields = &field;
  bool sent = false;
  bool fails = false;
  int held = 0;

  static Producer& of(void* data) { return *static_cast<Producer*>(data); }

  template <typename Structure>
  void lend(Structure& structure) {
    ++held;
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
              if (std::exchange(producer.sent, true)) return producer.fails ? 5 : 0;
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
