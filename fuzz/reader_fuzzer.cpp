// Any bytes give a table or a sprat::Error, and the same one however they are cut into chunks.
// The first two bytes of an input choose the options and the chunk size; the rest is the file.
#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include "describe.h"
#include "system/environment.h"

namespace sprat {
namespace {

ReadOptions options_from(unsigned bits) {
  ReadOptions options;
  switch (bits % 16) {
    case 1: options.header = true; break;
    case 2: options.header = false; break;
    case 3: options.delimiter = ' '; break;
    case 4: options.delimiter = '.'; break;
    case 5: options.decimal = ','; break;
    case 6: options.skip_lines = 1; break;
    case 7: options.comment = '#'; break;
    case 8: options.missing = {"-1", ""}; break;
    case 9: options.numeric = {"1"}; break;
    case 10: options.dates = {"a"}; break;
    case 11: options.encoding = "gb18030"; break;
    default: break;
  }
  return options;
}

/// Spells out bytes from 0x80 on as pieces of tables, which mutation alone is slow to find.
std::string expanded(std::string_view bytes) {
  static constexpr auto pieces =
      std::to_array<std::string_view>({",",           "\n",         ";",
                                       "\t",          "\"",         "\r\n",
                                       " ",           "a,b\n",      "1,2\n",
                                       "1.5",         "1,234",      "007",
                                       "-2e-3",       "NA",         "true",
                                       "16777217",    "2024-03-05", "3/4/25",
                                       "13 May 2024", "10:30",      "€",
                                       "%",           "# ",         "sep=;\n",
                                       "Total",       "\ufeff",     "0.12345678901234567",
                                       "１",          "e\u0301",    "x,y,z\n",
                                       "1,x,2.5\n",   "年"});
  std::string text;
  for (const char c : bytes) {
    const auto byte = static_cast<unsigned char>(c);
    text += byte < 0x80 ? std::string_view(&c, 1) : pieces[byte % pieces.size()];
  }
  return text;
}

void check(unsigned choices, unsigned chunk_size, std::string_view bytes) {
  const std::string text = (choices & 0x80) != 0 ? expanded(bytes) : std::string(bytes);
  // With nothing after it, so that a read past the end is caught.
  const std::vector<char> exact(text.begin(), text.end());
  const std::string_view file(exact.data(), exact.size());

  const ReadOptions options = options_from(choices);
  const table::LayoutHints model{(choices & 0x10) != 0,
                                 (choices & 0x20) != 0 ? ';' : ',',
                                 {{"a", ColumnKind::number}, {"b", ColumnKind::category, {"x"}}}};
  const table::LayoutHints* hints = (choices & 0x40) != 0 ? &model : nullptr;
  ThreadPool pool(1);
  const std::string whole =
      test::describe_reading(file, options, hints, pool, table::default_chunk_size);
  const std::string cut = test::describe_reading(file, options, hints, pool, chunk_size);
  if (whole != cut) {
    fmt::print(stderr, "whole:\n{}\nin chunks:\n{}\n", whole, cut);
    std::abort();
  }
  try {
    const auto reader = table::Data("t.csv", file).open(options, pool, hints);
    reader->preview(3);
    reader->read_as_category(0);
  } catch (const Error&) {
    return;
  }
}

}  // namespace
}  // namespace sprat

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  // Starting a Python for each input that looks like Parquet would take all the time.
  sprat::system::set_variable("SPRAT_PYTHON", "/absent");
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size < 2) return 0;
  sprat::check(data[0], 1U + data[1] % 64, {reinterpret_cast<const char*>(data) + 2, size - 2});
  return 0;
}
