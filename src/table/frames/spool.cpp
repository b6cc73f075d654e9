// A stream can be read once, and a table takes several passes.
#include "table/frames/frame_reader.h"
#include "table/frames/numbers.h"
#include "table/source/bytes.h"

namespace sprat::table {
namespace {

/// Points an array at its copy, once it is known where the spool's bytes lie.
using Restore = std::function<void(const std::byte* base, Array& array)>;

Restore save(const Array& array, Spool& spool) {
  const auto append = [&](const void* start, std::size_t size) {
    spool.append({static_cast<const char*>(start), size});
    return spool.size() - size;
  };
  if (const auto* numbers = std::get_if<Numbers>(&array.cells)) {
    const auto stride = static_cast<std::size_t>(numbers->stride);
    const std::size_t values =
        append(numbers->first, numbers->type == NumberType::bit ? divide_up(stride + array.rows, 8)
                                                                : stride * array.rows);
    const Bits present = numbers->present;
    const std::size_t bitmap = spool.size();
    if (present.bytes != nullptr)
      append(present.bytes + present.offset / 8, divide_up(present.offset % 8 + array.rows, 8));
    return [=](const std::byte* base, Array& copy) {
      auto& own = std::get<Numbers>(copy.cells);
      own.first = base + values;
      if (present.bytes != nullptr)
        own.present = {reinterpret_cast<const std::uint8_t*>(base + bitmap), present.offset % 8};
    };
  }
  if (std::holds_alternative<Unsupported>(array.cells)) return [](const std::byte*, Array&) {};

  Dictionary dictionary;
  std::vector<std::int32_t> codes(array.rows);
  as_strings(array)(0, codes, [&](std::string_view text) { return dictionary.code(text); });
  std::vector<std::size_t> starts;
  for (const std::string& text : dictionary.levels())
    starts.push_back(append(text.data(), text.size()));
  starts.push_back(spool.size());
  const std::size_t size = dictionary.levels().size();
  const std::size_t offsets = append(starts.data(), starts.size() * sizeof(std::size_t));
  const std::size_t indices = append(codes.data(), codes.size() * sizeof(std::int32_t));
  return [=](const std::byte* base, Array& copy) {
    const auto text_of = [=](std::size_t entry) {
      const auto [begin, end] = load<Range>(base + offsets + entry * sizeof(std::size_t));
      return std::string_view(reinterpret_cast<const char*>(base + begin), end - begin);
    };
    copy.cells = dictionary_strings(plain_strings({}, text_of), size, [=](std::size_t row) {
      return load<std::int32_t>(base + indices + row * sizeof(std::int32_t));
    });
  };
}

}  // namespace

Frame spool_arrow_stream(ArrowArrayStream& stream, const std::string& name, const Budget& budget) {
  Frame frame = {.name = name};
  Spool spool(name, budget);
  std::vector<Restore> restores;
  frame.rows = add_arrow_stream(
      stream, frame, false, [&](const Array& chunk) { restores.push_back(save(chunk, spool)); });
  const auto bytes = std::make_shared<const Bytes>(std::move(spool).finish());
  const std::size_t width = frame.columns.size();
  for (std::size_t at = 0; at < restores.size(); ++at) {
    restores[at](reinterpret_cast<const std::byte*>(bytes->view().data()),
                 frame.columns[at % width].chunks[at / width]);
  }
  frame.release_pages = [bytes] { bytes->release(bytes->view()); };  // It owns them too.
  return frame;
}

}  // namespace sprat::table
