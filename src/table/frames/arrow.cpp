#include "table/frame.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <optional>
#include <span>
#include <string_view>

#include "base/error.h"
#include "base/text.h"
#include "table/dictionary.h"
#include "table/frames/numbers.h"
#include "table/table.h"

namespace sprat::table {
namespace {

using FrameCells = decltype(FrameColumn::cells);
using Meaning = Numbers::Meaning;

/// Some rows of an array. A struct's own offset and length apply to its children.
struct Slice {
  const ArrowArray* array;
  std::size_t first;
  std::size_t rows;

  static Slice whole(const ArrowArray& array) {
    return {&array, static_cast<std::size_t>(array.offset), static_cast<std::size_t>(array.length)};
  }

  const std::byte* buffer(std::size_t index) const {
    return static_cast<const std::byte*>(array->buffers[index]);
  }
  Bits bits(std::size_t index) const {
    return {static_cast<const std::uint8_t*>(array->buffers[index]), first};
  }
  Bits present() const { return array->null_count == 0 ? Bits() : bits(0); }
  /// Where a row is in the values, which take `size` bytes each.
  const std::byte* at(std::size_t row, std::size_t size) const {
    return buffer(1) + (first + row) * size;
  }
};

using Slices = std::span<const Slice>;

template <typename T>
T load(const std::byte* at) {
  T value;
  std::memcpy(&value, at, sizeof value);
  return value;
}

struct NumberFormat {
  std::string_view code;  ///< A timestamp's is followed by its zone. Its values are in UTC anyway.
  NumberType type;
  std::size_t size;
  Meaning meaning = Meaning::quantity;
  double divisor = 1;
  double factor = 1;
};

constexpr auto number_formats = std::to_array<NumberFormat>({
    {"c", NumberType::i8, 1},
    {"s", NumberType::i16, 2},
    {"i", NumberType::i32, 4},
    {"l", NumberType::i64, 8},
    {"C", NumberType::u8, 1},
    {"S", NumberType::u16, 2},
    {"I", NumberType::u32, 4},
    {"L", NumberType::u64, 8},
    {"e", NumberType::f16, 2},
    {"f", NumberType::f32, 4},
    {"g", NumberType::f64, 8},
    {"tdD", NumberType::i32, 4, Meaning::date, 1, 86'400},
    {"tdm", NumberType::i64, 8, Meaning::date, 1e3},
    {"tss:", NumberType::i64, 8, Meaning::date},
    {"tsm:", NumberType::i64, 8, Meaning::date, 1e3},
    {"tsu:", NumberType::i64, 8, Meaning::date, 1e6},
    {"tsn:", NumberType::i64, 8, Meaning::date, 1e9},
    {"tts", NumberType::i32, 4, Meaning::time_of_day},
    {"ttm", NumberType::i32, 4, Meaning::time_of_day, 1e3},
    {"ttu", NumberType::i64, 8, Meaning::time_of_day, 1e6},
    {"ttn", NumberType::i64, 8, Meaning::time_of_day, 1e9},
    {"tDs", NumberType::i64, 8},
    {"tDm", NumberType::i64, 8, Meaning::quantity, 1e3},
    {"tDu", NumberType::i64, 8, Meaning::quantity, 1e6},
    {"tDn", NumberType::i64, 8, Meaning::quantity, 1e9},
});

const NumberFormat* find_number_format(std::string_view format) {
  for (const NumberFormat& entry : number_formats) {
    if (format.starts_with(entry.code)) return &entry;
  }
  return nullptr;
}

Numbers borrow_numbers(const NumberFormat& format, Slices slices) {
  Numbers numbers = {format.meaning, format.factor, format.divisor};
  for (const Slice& slice : slices) {
    numbers.runs.push_back({format.type, slice.at(0, format.size),
                            static_cast<std::ptrdiff_t>(format.size), slice.rows, slice.present()});
  }
  return numbers;
}

Numbers unpack_booleans(Slices slices, Frame& frame) {
  Numbers numbers = {Meaning::boolean};
  for (const Slice& slice : slices) {
    const auto bytes = std::make_shared<std::vector<std::byte>>(slice.rows);
    const Bits values = slice.bits(1);
    for (std::size_t row = 0; row < slice.rows; ++row)
      (*bytes)[row] = values[row] ? std::byte{1} : std::byte{0};
    frame.owners.push_back(bytes);
    numbers.runs.push_back({NumberType::u8, bytes->data(), 1, slice.rows, slice.present()});
  }
  return numbers;
}

template <typename TextOf>
Words collect_words(Slices slices, const TextOf& text_of) {
  Words words;
  Dictionary dictionary;
  for (const Slice& slice : slices) {
    const Bits present = slice.present();
    for (std::size_t row = 0; row < slice.rows; ++row)
      words.codes.push_back(present[row] ? dictionary.code(text_of(slice, row)) : missing_code);
  }
  words.spellings = std::move(dictionary).take_levels();
  return words;
}

std::string_view as_text(const std::byte* start, std::int64_t size) {
  return {reinterpret_cast<const char*>(start), static_cast<std::size_t>(size)};
}

template <typename Offset>
std::string_view string_at(const Slice& slice, std::size_t row) {
  const auto start = load<Offset>(slice.at(row, sizeof(Offset)));
  return as_text(slice.buffer(2) + start, load<Offset>(slice.at(row + 1, sizeof(Offset))) - start);
}

/// A view is a length, then the text if it fits, or else a prefix, a buffer's index and an offset.
std::string_view view_at(const Slice& slice, std::size_t row) {
  const std::byte* view = slice.at(row, 16);
  const auto size = load<std::int32_t>(view);
  if (size <= 12) return as_text(view + 4, size);
  return as_text(slice.buffer(2 + load<std::int32_t>(view + 8)) + load<std::int32_t>(view + 12),
                 size);
}

/// The digits of a little-endian whole number in two's complement.
std::string spell_whole(const std::byte* bytes, std::size_t size) {
  std::vector<std::uint32_t> limbs(size / 4);
  std::memcpy(limbs.data(), bytes, size);
  const bool negative = limbs.back() >> 31 != 0;
  bool carry = true;
  for (std::size_t at = 0; negative && at < limbs.size(); ++at) {
    limbs[at] = ~limbs[at] + (carry ? 1 : 0);
    carry = carry && limbs[at] == 0;
  }
  std::string digits;
  while (!limbs.empty()) {
    std::uint64_t rest = 0;
    for (std::size_t at = limbs.size(); at-- > 0;) {
      rest = rest << 32 | limbs[at];
      limbs[at] = static_cast<std::uint32_t>(rest / 1'000'000'000);
      rest %= 1'000'000'000;
    }
    while (!limbs.empty() && limbs.back() == 0) limbs.pop_back();
    digits.insert(0, limbs.empty() ? fmt::format("{}", rest) : fmt::format("{:09}", rest));
  }
  return negative ? "-" + digits : digits;
}

/// Whether each value that is present is no more than its first eight bytes say.
bool fits_64_bits(const Slice& slice, std::size_t size) {
  const Bits present = slice.present();
  for (std::size_t row = 0; row < slice.rows; ++row) {
    const std::byte* value = slice.at(row, size);
    const std::int64_t sign = load<std::int64_t>(value) < 0 ? -1 : 0;
    for (std::size_t at = 8; at < size; at += 8) {
      if (present[row] && load<std::int64_t>(value + at) != sign) return false;
    }
  }
  return true;
}

/// `details` is "precision,scale" or "precision,scale,bits".
FrameCells read_decimals(std::string_view details, Slices slices) {
  std::array<int, 3> fields = {0, 0, 128};
  for (int& field : fields) {
    std::from_chars(details.data(), details.data() + details.size(), field);
    details =
        details.find(',') == std::string_view::npos ? "" : details.substr(details.find(',') + 1);
  }
  const int scale = fields[1];
  const auto size = static_cast<std::size_t>(fields[2] / 8);
  if (size != 4 && size != 8 && size != 16 && size != 32)
    return Unreadable{"decimals of an odd width"};
  if (size <= 8 ||
      std::ranges::all_of(slices, [&](const Slice& slice) { return fits_64_bits(slice, size); })) {
    return borrow_numbers(
        {"", size == 4 ? NumberType::i32 : NumberType::i64, size, Meaning::quantity,
         std::pow(10.0, std::max(scale, 0)), std::pow(10.0, std::max(-scale, 0))},
        slices);
  }
  return collect_words(slices, [&](const Slice& slice, std::size_t row) {
    const std::string digits = spell_whole(slice.at(row, size), size);
    return scale == 0 ? digits : fmt::format("{}e{}", digits, -scale);
  });
}

FrameCells read_cells(const ArrowSchema& schema, Slices slices, Frame& frame);

std::int64_t index_at(const Slice& slice, std::size_t row, const NumberFormat& format) {
  // The low bytes come first, and an index is never negative.
  std::int64_t index = 0;
  std::memcpy(&index, slice.at(row, format.size), format.size);
  return index;
}

FrameCells read_dictionary(const ArrowSchema& schema, Slices slices, Frame& frame) {
  const NumberFormat* format = find_number_format(schema.format);
  if (format == nullptr) return Unreadable{"a dictionary without whole indices"};
  Words words = {Words::Meaning::categories};
  Dictionary dictionary;
  for (const Slice& slice : slices) {  // Each may have a dictionary of its own.
    const Slice values = Slice::whole(*slice.array->dictionary);
    FrameCells cells = read_cells(*schema.dictionary, {&values, values.rows > 0 ? 1U : 0U}, frame);
    if (std::holds_alternative<Unreadable>(cells)) return cells;
    const auto* numbers = std::get_if<Numbers>(&cells);
    Words entries = numbers != nullptr ? spell(*numbers) : std::get<Words>(std::move(cells));
    for (std::int32_t& code : entries.codes) {
      if (code >= 0) code = dictionary.code(entries.spellings[code]);
    }
    const Bits present = slice.present();
    for (std::size_t row = 0; row < slice.rows; ++row) {
      const auto index = static_cast<std::size_t>(index_at(slice, row, *format));
      if (present[row] && index >= values.rows) return Unreadable{"indices beyond its dictionary"};
      words.codes.push_back(present[row] ? entries.codes[index] : missing_code);
    }
  }
  words.spellings = std::move(dictionary).take_levels();
  return words;
}

std::string describe(std::string_view format) {
  if (format == "+r") return "run-end encoded values";
  if (format == "+s" || format == "+m") return "records";
  if (format.starts_with("+u")) return "a union of types";
  if (format.starts_with('+')) return "lists";
  if (format.starts_with("w:")) return "raw bytes or objects";
  if (format.starts_with("ti")) return "calendar intervals";
  return fmt::format("values of the Arrow format {}", quote(format));
}

FrameCells read_cells(const ArrowSchema& schema, Slices slices, Frame& frame) {
  const std::string_view format = schema.format;
  if (schema.dictionary != nullptr) return read_dictionary(schema, slices, frame);
  if (const NumberFormat* number = find_number_format(format))
    return borrow_numbers(*number, slices);
  if (format == "b") return unpack_booleans(slices, frame);
  if (format == "u" || format == "z") return collect_words(slices, string_at<std::int32_t>);
  if (format == "U" || format == "Z") return collect_words(slices, string_at<std::int64_t>);
  if (format == "vu" || format == "vz") return collect_words(slices, view_at);
  if (format.starts_with("d:")) return read_decimals(format.substr(2), slices);
  if (format == "_pli128") return read_decimals("39,0", slices);  // Polars' Int128.
  if (format != "n") return Unreadable{describe(format)};
  Words nulls;
  for (const Slice& slice : slices)
    nulls.codes.resize(nulls.codes.size() + slice.rows, missing_code);
  return nulls;
}

/// An empty structure that is released with its last owner, if it has been filled by then.
template <typename Structure>
std::shared_ptr<Structure> make_owned() {
  return {new Structure{}, [](Structure* structure) {
            if (structure->release != nullptr) structure->release(structure);
            delete structure;
          }};
}

}  // namespace

std::size_t add_arrow_stream(ArrowArrayStream& stream, Frame& frame, bool one_column) {
  if (stream.release == nullptr)
    fail(fmt::format("{}: its Arrow stream has been read already.", frame.name));
  const auto check = [&](int status) {
    if (status == 0) return;
    const char* cause = stream.get_last_error(&stream);
    fail(fmt::format("{}: its Arrow stream failed: {}", frame.name,
                     cause != nullptr ? printable(cause) : fmt::format("error {}.", status)));
  };
  const auto schema = make_owned<ArrowSchema>();
  check(stream.get_schema(&stream, schema.get()));

  std::vector<Slice> batches;
  std::size_t rows = 0;
  while (true) {
    const auto array = make_owned<ArrowArray>();
    check(stream.get_next(&stream, array.get()));
    if (array->release == nullptr) break;
    if (array->length == 0) continue;  // Its buffers may be null.
    frame.owners.push_back(array);
    batches.push_back(Slice::whole(*array));
    rows += batches.back().rows;
  }

  const auto add = [&](const ArrowSchema& field, Slices slices) {
    FrameCells cells = read_cells(field, slices, frame);
    frame.columns.push_back({field.name != nullptr ? field.name : "", std::move(cells)});
  };
  if (one_column) {
    add(*schema, batches);
    return rows;
  }
  if (std::string_view(schema->format) != "+s") {
    fail(fmt::format("{}: this is a single column, not a table.", frame.name),
         "Make a table of it.");
  }
  for (const Slice& batch : batches) {
    const Bits present = batch.present();
    for (std::size_t row = 0; present.bytes != nullptr && row < batch.rows; ++row) {
      if (!present[row])
        fail(fmt::format("{}: some of its records are null as a whole.", frame.name),
             "Make it a table, with a column for each field.");
    }
  }
  for (std::int64_t field = 0; field < schema->n_children; ++field) {
    std::vector<Slice> slices;
    for (const Slice& batch : batches) {
      const ArrowArray* child = batch.array->children[field];
      slices.push_back({child, batch.first + static_cast<std::size_t>(child->offset), batch.rows});
    }
    add(*schema->children[field], slices);
  }
  return rows;
}

}  // namespace sprat::table
