// Each of the reader's fast paths, held to the general one.
#include <bit>
#include <map>

#include "base/random.h"
#include "describe.h"
#include "picking.h"
#include "table/cells/float_counts.h"
#include "table/csv/distinct_tokens.h"
#include "table/csv/kernels.h"
#include "table/csv/token_block.h"

namespace sprat::test {
namespace {

/// Rows of `width` fields, mostly regular.
std::string some_rows(char delimiter, std::size_t width, std::size_t rows) {
  const std::string within = fmt::format("\"a{0}{0}b\"", delimiter);
  // "-" follows "," in ASCII, and the last byte of "¬" differs from it by the top bit.
  const Strings plain = {"1", "-", "¬", within, "\"\"", "\"x\"", "a_cell_of_more_than_16_bytes"};
  const Strings odd = {"",        " " + within, within + " ", "5\"",  "\"a\"b",
                       R"("""")", "\"a\r\nb\"", "\t",         "a\tb", std::string(1, '\0')};
  const Strings lines = {"\n", "#\"\n", "\"", std::string(1, delimiter), "\"h\"\n"};
  const std::size_t rarity = pick(2, 200);
  std::string text;
  for (std::size_t row = 0; row < rows; ++row) {
    if (pick(0, rarity) == 0) text += pick(lines);
    for (std::size_t column = 0; column < width; ++column)
      text += pick(pick(0, rarity) == 0 ? odd : plain) + delimiter;
    text.pop_back();
    text += pick({"\n", "\r\n", "\r"});
  }
  return text.substr(0, text.size() - pick(0, 2));
}

char some_delimiter() { return ",;\t|\x01 "[pick(0, 6)]; }

TEST(FastPaths, SeparatorsAreTheTokenizersOnEveryInstructionSet) {
  std::size_t lines_found = 0;
  check_property(300, [&] {
    const char delimiter = some_delimiter();
    const std::string text = some_rows(delimiter, pick(1, 12), pick(1, 12));
    for (const table::CsvKernels& kernels : table::csv_kernels()) {
      for (const bool with_fields : {true, false}) {
        std::vector<table::LineEnd> lines(text.size() + table::CsvKernels::slack);
        std::vector<std::uint32_t> ends(lines.size());
        lines.resize(kernels.find_separators(text, delimiter, lines.data(),
                                             with_fields ? ends.data() : nullptr));
        lines_found += lines.size();
        table::Tokenizer tokenizer(text, delimiter);
        std::vector<table::Field> fields;
        for (std::size_t line = 0, next = 0; line < lines.size(); ++line) {
          table::Tokenizer accepted = tokenizer;
          RC_ASSERT(accepted.accept(&text[lines[line].offset]));
          tokenizer.record(fields);
          RC_ASSERT(tokenizer.position() == accepted.position());
          RC_ASSERT(tokenizer.lines() == line + 1);
          if (!with_fields) continue;
          for (const table::Field& field : fields) {
            const char* end = field.text.data() + field.text.size();
            RC_ASSERT(&text[ends[next++]] == end + (*end == '"' ? 1 : 0));
          }
          RC_ASSERT(lines[line].fields == next);
        }
      }
    }
  });
  EXPECT_GT(lines_found, 1000U);
}

TEST(FastPaths, BlocksHoldTheFieldsOfWholeRows) {
  check_property(150, [] {
    table::Body body = {.name = "t.csv", .delimiter = some_delimiter(), .width = pick(1, 20)};
    const std::string text =
        some_rows(body.delimiter, body.width, pick(1, pick(0, 8) == 0 ? 150 : 10));
    body.text = text;
    if (pick(0, 2) == 0) body.comment = '#';
    std::vector<std::size_t> chosen;
    for (std::size_t column = pick(0, 3); column < body.width; column += pick(1, 4))
      chosen.push_back(column);

    std::size_t rows = 0;
    const auto describe = [&](const auto& read) -> std::string {
      table::RowCursor cursor(body, text, 1);
      Strings columns(chosen.size());
      try {
        read(cursor, [&](std::size_t at, const table::Token& token) {
          columns[at] +=
              fmt::format("{} {} {}/", token.field().unescaped(), token.head[0], token.head[1]);
        });
      } catch (const Error& error) {
        return error.what();
      }
      std::string seen = fmt::format("{} {} {}", cursor.line(), cursor.issues().stray_quotes.count,
                                     cursor.issues().trailing_separators.count);
      for (const std::string& column : columns) seen += "\n" + column;
      return seen;
    };
    const std::string expected = describe([&](table::RowCursor& cursor, const auto& take) {
      while (cursor.next_row()) {
        ++rows;
        cursor.read_row([&](std::size_t column, table::Tokenizer& row) {
          const table::Token token = table::Token::of(row.field());
          const auto found = std::ranges::find(chosen, column);
          if (found != chosen.end()) take(found - chosen.begin(), token);
        });
      }
    });
    RC_ASSERT(expected == describe([&](table::RowCursor& cursor, const auto& take) {
                for (table::TokenBlock block(body, text, cursor, rows, chosen); block.next();) {
                  for (std::size_t at = 0; at < chosen.size(); ++at)
                    for (const table::Token& token : block.tokens(at)) take(at, token);
                }
                cursor.next_row();
              }));
  });
}

std::string some_number(char decimal) {
  const auto digits = [](std::size_t most) {
    std::string text(pick(0, most + 1), '0');
    for (char& c : text) c = "0012345678999"[pick(0, 13)];
    return text;
  };
  // Halfway between two floats, to 17 digits.
  if (pick(0, 20) == 0) return fmt::format("1{}0000000596046448", decimal);
  std::string text = pick({"", "", "-", " ", " -"}) + digits(pick(0, 2) == 0 ? 3 : 17);
  if (pick(0, 3) > 0) text += decimal + digits(pick(0, 2) == 0 ? 4 : 24);
  if (pick(0, 10) == 0)
    text.insert(pick(0, text.size() + 1), 1, std::string_view("/:-., e\xba\0", 9)[pick(0, 9)]);
  return text;
}

TEST(FastPaths, PlainNumbersAreThoseOfClassifyOnEveryInstructionSet) {
  using table::Form;
  const table::MissingValues missing({});
  std::size_t taken = 0;
  check_property(300, [&] {
    const char decimal = ".,"[pick(0, 2)];
    Strings cells(pick(1, table::PlainNumbers::most + 1));
    std::vector<table::Token> tokens;
    for (std::string& cell : cells)
      tokens.push_back(table::Token::of({cell = some_number(decimal)}));
    for (const table::CsvKernels& kernels : table::csv_kernels()) {
      table::PlainNumbers numbers;
      kernels.read_plain_numbers(tokens, decimal, numbers);
      RC_ASSERT((numbers.taken() >> (cells.size() - 1)) <= 1U);
      taken += std::popcount(numbers.taken());
      for (std::size_t at = 0; at < cells.size(); ++at) {
        const auto is_in = [&](table::PlainNumbers::Set set) { return (set >> at & 1) != 0; };
        const double value = numbers.values[at];
        RC_ASSERT(std::isnan(value) == (!is_in(numbers.taken()) || cells[at].empty()));
        if (!is_in(numbers.taken())) continue;
        const table::Cell exact =
            table::classify(table::trim_cell(cells[at]), decimal, missing, {});
        const bool point = decimal == '.';
        RC_ASSERT(is_in(numbers.empty) == (exact.form == Form::missing));
        RC_ASSERT(is_in(numbers.whole) == (exact.form == Form::whole));
        RC_ASSERT(is_in(numbers.fraction) == (exact.form == (point ? Form::point : Form::comma)));
        RC_ASSERT(is_in(numbers.fraction_or_group) ==
                  (exact.form == (point ? Form::point_or_group : Form::comma_or_group)));
        const auto spelled = [&](double number) {
          return fmt::format("{}", is_in(numbers.inexact) ? static_cast<float>(number) : number);
        };
        RC_ASSERT(spelled(value) == spelled(exact.value));
      }
    }
  });
  EXPECT_TRUE(table::csv_kernels().size() == 1 || taken > 1000);
}

TEST(FastPaths, DistinctTokensAreThoseOfAMap) {
  check_property(50, [] {
    Strings cells(pick(1, 400));
    std::vector<table::Token> tokens;
    for (std::string& cell : cells) {
      cell = std::string(pick(0, 4) * 7, 'x') + joined({"a", "b", std::string(1, '\0')}, 4);
      tokens.push_back(table::Token::of({cell, pick(0, 9) == 0}));
    }
    table::DistinctTokens distinct;
    std::vector<std::int32_t> indices(cells.size());
    distinct.add(tokens, 0, indices.data());

    std::map<std::pair<std::string, bool>, std::int32_t> known;
    for (std::size_t row = 0; row < cells.size(); ++row) {
      const auto [entry, added] = known.try_emplace({cells[row], tokens[row].field().escaped},
                                                    static_cast<std::int32_t>(known.size()));
      RC_ASSERT(indices[row] == entry->second);
      const table::DistinctTokens::Entry& own = distinct.entries()[entry->second];
      RC_ASSERT(added == (own.first_row == row));
      RC_ASSERT(own.count == std::ranges::count(indices, entry->second));
    }
  });
}

/// The first rows decide whether the scan lists a column's levels or stores its numbers.
TEST(FastPaths, TheFirstRowsDecideNothing) {
  const Strings kinds[] = {{"1", "2.5", "-3", "16777217"},
                           {"x", "y", R"("z""")"},
                           {"2024-03-05", "2024-03-06"},
                           {"true", "false"},
                           {"5 kg", "6 kg"},
                           {"007", "1e005"}};
  check_property(100, [&] {
    const Strings& first = kinds[pick(0, std::size(kinds))];
    const Strings& rest = kinds[pick(0, std::size(kinds))];
    Strings cells =
        cells_of(pick(0, 2) == 0 ? 12 : 150, [&](int row) { return pick(row < 5 ? first : rest); });
    const Reading forward = read_cells(cells, {.header = true});
    std::ranges::reverse(cells);
    const Reading backward = read_cells(cells, {.header = true});
    RC_ASSERT(forward[0].kind == backward[0].kind);
    RC_ASSERT(forward[0].missing == backward[0].missing);
    RC_ASSERT(forward[0].is_wide() == backward[0].is_wide());
    RC_ASSERT(forward.codes() == backward.codes());
    const auto reversed = [](const auto& all) { return std::vector(all.rbegin(), all.rend()); };
    RC_ASSERT(forward.numbers(0) == reversed(backward.numbers(0)));
    RC_ASSERT(forward.labels(0) == reversed(backward.labels(0)));
  });
}

TEST(FastPaths, CountedFloatsGiveTheProfileOfSortedOnes) {
  check_property(20, [] {
    Random random(pick(0, 1000));
    const std::size_t rows = pick(table::fewest_to_count, 6000);
    const std::size_t different = pick(1, 3000);
    const int exponents = static_cast<int>(pick(1, 4) * pick(1, 80));
    table::Column column = {.narrow = Buffer<float>(rows)};
    for (float& value : column.narrow) {
      Random own(random.below(different));
      const float size = std::ldexp(static_cast<float>(own.below(1 << 24)),
                                    static_cast<int>(own.below(exponents)) - 160);
      const auto absent = static_cast<float>(table::no_value);
      value = own.below(20) == 0 ? absent : own.below(2) == 0 ? size : -size;
    }
    const table::ColumnSummary counted = table::summarize(column, rows);
    const table::ColumnProfile sorted = table::profile(column, rows);
    RC_ASSERT(counted.distinct == sorted.distinct);
    RC_ASSERT(counted.mean == sorted.mean);
  });
}

}  // namespace
}  // namespace sprat::test
