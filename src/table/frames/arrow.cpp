// Arrow's record batches as frames.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <string_view>

#include "base/error.h"
#include "base/text.h"
#include "table/frames/arrow_abi.h"
#include "table/frames/numbers.h"

namespace sprat::table {
namespace {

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
  Bits present() const {
    if (array->null_count == 0) return {};
    return {static_cast<const std::uint8_t*>(array->buffers[0]), first};
  }
  /// Where a row is in the values, which take `size` bytes each.
  const std::byte* at(std::size_t row, std::size_t size) const {
    return buffer(1) + (first + row) * size;
  }
};

std::array<const void*, 3> no_buffers = {};
const ArrowArray empty_array = {.buffers = no_buffers.data()};

struct NumberFormat {
  std::string_view code;  ///< A timestamp's is followed by its zone. Its values are in UTC anyway.
  NumberType type;
  std::size_t size;
  LogicalType logical = LogicalType::plain;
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
    {"tdD", NumberType::i32, 4, LogicalType::date, 1, 86'400},
    {"tdm", NumberType::i64, 8, LogicalType::date, 1e3},
    {"tss:", NumberType::i64, 8, LogicalType::date},
    {"tsm:", NumberType::i64, 8, LogicalType::date, 1e3},
    {"tsu:", NumberType::i64, 8, LogicalType::date, 1e6},
    {"tsn:", NumberType::i64, 8, LogicalType::date, 1e9},
    {"tts", NumberType::i32, 4, LogicalType::time_of_day},
    {"ttm", NumberType::i32, 4, LogicalType::time_of_day, 1e3},
    {"ttu", NumberType::i64, 8, LogicalType::time_of_day, 1e6},
    {"ttn", NumberType::i64, 8, LogicalType::time_of_day, 1e9},
    {"tDs", NumberType::i64, 8},
    {"tDm", NumberType::i64, 8, LogicalType::plain, 1e3},
    {"tDu", NumberType::i64, 8, LogicalType::plain, 1e6},
    {"tDn", NumberType::i64, 8, LogicalType::plain, 1e9},
});

const NumberFormat* find_number_format(std::string_view format) {
  for (const NumberFormat& entry : number_formats) {
    if (format.starts_with(entry.code)) return &entry;
  }
  return nullptr;
}

Array borrow_numbers(const NumberFormat& format, const Slice& slice) {
  return {slice.rows,
          Numbers{format.type, slice.at(0, format.size), static_cast<std::ptrdiff_t>(format.size),
                  slice.present(), format.factor, format.divisor},
          format.logical};
}

template <typename TextOf>
Array borrow_strings(const Slice& slice, TextOf text_of) {
  return {slice.rows,
          plain_strings(slice.present(), [=](std::size_t row) { return text_of(slice, row); })};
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
std::array<int, 3> decimal_fields(std::string_view details) {
  std::array<int, 3> fields = {0, 0, 128};
  for (int& field : fields) {
    std::from_chars(details.data(), details.data() + details.size(), field);
    details =
        details.find(',') == std::string_view::npos ? "" : details.substr(details.find(',') + 1);
  }
  return fields;
}

Array read_decimals(std::string_view details, const Slice& slice) {
  const std::array<int, 3> fields = decimal_fields(details);
  const int scale = fields[1];
  const auto size = static_cast<std::size_t>(fields[2] / 8);
  if (size != 4 && size != 8 && size != 16 && size != 32)
    return {slice.rows, Unsupported{tr("decimals of an odd width")}};
  Array array =
      borrow_numbers({"", size == 4 ? NumberType::i32 : NumberType::i64, size, LogicalType::plain,
                      std::pow(10.0, std::max(scale, 0)), std::pow(10.0, std::max(-scale, 0))},
                     slice);
  std::get<Numbers>(array.cells).overflows = size > 8 && !fits_64_bits(slice, size);
  return array;
}

Array read_array(const ArrowSchema& schema, const Slice& slice);

Array read_dictionary(const ArrowSchema& schema, const Slice& slice) {
  const NumberFormat* format = find_number_format(schema.format);
  if (format == nullptr) return {slice.rows, Unsupported{tr("a dictionary without whole indices")}};
  const Array values = read_array(
      *schema.dictionary, Slice::whole(slice.rows > 0 ? *slice.array->dictionary : empty_array));
  if (std::holds_alternative<Unsupported>(values.cells)) return {slice.rows, values.cells};
  const auto index_of = [slice, present = slice.present(), size = format->size](std::size_t row) {
    std::int64_t index = 0;  // The low bytes come first, and an index is never negative.
    std::memcpy(&index, slice.at(row, size), size);
    return present[row] ? index : -1;
  };
  for (std::size_t row = 0; row < slice.rows; ++row) {
    if (slice.present()[row] && static_cast<std::size_t>(index_of(row)) >= values.rows)
      return {slice.rows, Unsupported{tr("indices beyond its dictionary")}};
  }
  return {slice.rows, dictionary_strings(as_strings(values), values.rows, index_of),
          LogicalType::category};
}

std::string describe(std::string_view format) {
  if (format == "+r") return tr("run-end encoded values");
  if (format == "+s" || format == "+m") return tr("records");
  if (format.starts_with("+u")) return tr("a union of types");
  if (format.starts_with('+')) return tr("lists");
  if (format.starts_with("w:")) return tr("raw bytes or objects");
  if (format.starts_with("ti")) return tr("calendar intervals");
  return tr("values of the Arrow format {}", quote(format));
}

Array read_array(const ArrowSchema& schema, const Slice& slice) {
  const std::string_view format = schema.format;
  if (schema.dictionary != nullptr) return read_dictionary(schema, slice);
  if (const NumberFormat* number = find_number_format(format)) {
    Array array = borrow_numbers(*number, slice);
    std::get<Numbers>(array.cells).zoned = format.starts_with("ts") && !format.ends_with(':');
    return array;
  }
  if (format == "b") {
    const Numbers bits = {NumberType::bit, slice.buffer(1) + slice.first / 8,
                          static_cast<std::ptrdiff_t>(slice.first % 8), slice.present()};
    return {slice.rows, bits, LogicalType::boolean};
  }
  if (format == "u" || format == "z") return borrow_strings(slice, string_at<std::int32_t>);
  if (format == "U" || format == "Z") return borrow_strings(slice, string_at<std::int64_t>);
  if (format == "vu" || format == "vz") return borrow_strings(slice, view_at);
  if (format.starts_with("d:")) return read_decimals(format.substr(2), slice);
  if (format == "_pli128") return read_decimals("39,0", slice);  // Polars' Int128.
  if (format != "n") return {slice.rows, Unsupported{describe(format)}};
  return {slice.rows, dictionary_strings({}, 0, [](std::size_t) { return -1; })};
}

// Not translated: the names of types.
std::string stored_type_of(const ArrowSchema& schema) {
  if (schema.dictionary != nullptr) return stored_type_of(*schema.dictionary);
  const std::string_view format = schema.format;
  if (format == "b") return "bool";
  if (format == "tdm") return "date32[day]";
  if (format.starts_with("d:")) {
    const auto [digits, scale, bits] = decimal_fields(format.substr(2));
    return scale < 0 ? "" : fmt::format("decimal{}({}, {})", bits, digits, scale);
  }
  const NumberFormat* number = find_number_format(format);
  if (number == nullptr) return {};
  const std::string_view unit = time_unit(number->divisor);
  if (format.starts_with("tD")) return fmt::format("duration[{}]", unit);
  if (format.starts_with("ts") && format.size() > number->code.size())
    return fmt::format("timestamp[{}, tz={}]", unit, format.substr(number->code.size()));
  return number_type_name(
      {.type = number->type, .factor = number->factor, .divisor = number->divisor},
      number->logical);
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

std::size_t add_arrow_stream(ArrowArrayStream& stream, Frame& frame, bool one_column,
                             const std::function<void(const Array&)>& copy) {
  const std::string& name = frame.name;
  if (stream.release == nullptr) fail(tr("{}: its Arrow stream has been read already.", name));
  const auto check = [&](int status) {
    if (status == 0) return;
    const char* cause = stream.get_last_error(&stream);
    fail(tr("{}: its Arrow stream failed: {}", name,
            cause != nullptr ? printable(cause) : tr("error {}.", status)));
  };
  const auto schema = make_owned<ArrowSchema>();
  check(stream.get_schema(&stream, schema.get()));
  if (!one_column && std::string_view(schema->format) != "+s")
    fail(tr("{}: this is a single column, not a table.", name), tr("Make a table of it."));

  const std::size_t before = frame.columns.size();
  const std::size_t width = one_column ? 1 : static_cast<std::size_t>(schema->n_children);
  frame.columns.resize(before + width);
  // A stream without rows gives each column one empty chunk, which has its type.
  for (std::size_t rows = 0;;) {
    const auto array = make_owned<ArrowArray>();
    check(stream.get_next(&stream, array.get()));
    const bool ended = array->release == nullptr;
    if (ended && rows > 0) return rows;
    if (!ended && array->length == 0) continue;  // Its buffers may be null.
    const Slice all = Slice::whole(ended ? empty_array : *array);
    const Bits present = one_column ? Bits() : all.present();
    for (std::size_t row = 0; present.bytes != nullptr && row < all.rows; ++row) {
      if (!present[row])
        fail(tr("{}: some of its records are null as a whole.", name),
             tr("Make it a table, with a column for each field."));
    }
    if (!copy) frame.owners.push_back(array);
    for (std::size_t at = 0; at < width; ++at) {
      const ArrowSchema& field = one_column ? *schema : *schema->children[at];
      Slice slice = all;
      if (!one_column && !ended) {
        slice.array = array->children[at];
        slice.first += static_cast<std::size_t>(slice.array->offset);
      }
      FrameColumn& column = frame.columns[before + at];
      column.name = field.name != nullptr ? field.name : "";
      if (column.chunks.empty()) column.stored_type = stored_type_of(field);
      column.append(read_array(field, slice));
      if (copy) copy(column.chunks.back());
    }
    if (ended) return 0;
    rows += all.rows;
  }
}

}  // namespace sprat::table
