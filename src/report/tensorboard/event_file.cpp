#include "report/tensorboard/event_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <exception>
#include <limits>
#include <protozero/pbf_builder.hpp>
#include <utility>

#include "base/text.h"

namespace sprat::report {
namespace {

// The fields that are used, from event.proto, summary.proto, tensor.proto and layout.proto.
using Field = protozero::pbf_tag_type;
enum class Event : Field { wall_time = 1, step = 2, file_version = 3, summary = 5 };
enum class Summary : Field { value = 1 };
enum class Value : Field { tag = 1, simple_value = 2, tensor = 8, metadata = 9 };
enum class Metadata : Field { plugin_data = 1 };
enum class PluginData : Field { plugin_name = 1 };
enum class Tensor : Field { dtype = 1, string_val = 8 };
enum class Layout : Field { category = 2 };
enum class Category : Field { title = 1, chart = 2 };
enum class Chart : Field { title = 1, multiline = 2 };
enum class Multiline : Field { tag = 1 };
constexpr int dtype_string = 7;

template <typename Message>
using Builder = protozero::pbf_builder<Message>;

constexpr std::size_t most_pending_bytes = std::size_t{1} << 16;

constexpr auto crc_table = [] {
  std::array<std::uint32_t, 256> table{};
  for (std::uint32_t byte = 0; byte < table.size(); ++byte) {
    std::uint32_t crc = byte;
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1) != 0 ? 0x82f63b78 : 0);
    table[byte] = crc;
  }
  return table;
}();

template <typename Unsigned>
std::string little_endian(Unsigned value) {
  std::string bytes;
  for (std::size_t at = 0; at < sizeof value; ++at) bytes += static_cast<char>(value >> (8 * at));
  return bytes;
}

std::string masked_crc(std::string_view bytes) {
  const std::uint32_t crc = crc32c(bytes);
  return little_endian<std::uint32_t>(((crc >> 15) | (crc << 17)) + 0xa282ead8);
}

double unix_seconds(EventWriter::Clock::time_point when) {
  return std::chrono::duration<double>(when.time_since_epoch()).count();
}

/// An event with one value, whose content `fill` adds.
template <typename Fill>
std::string summary_event(std::string_view tag, std::int64_t step,
                          EventWriter::Clock::time_point when, const Fill& fill) {
  std::string bytes;
  Builder<Event> event(bytes);
  event.add_double(Event::wall_time, unix_seconds(when));
  event.add_int64(Event::step, step);
  {  // A nested message gets its length when its builder ends.
    Builder<Summary> summary(event, Event::summary);
    Builder<Value> value(summary, Summary::value);
    value.add_string(Value::tag, printable(tag));  // A reader refuses invalid UTF-8.
    fill(value);
  }
  return bytes;
}

/// An event that hands `content` to one of TensorBoard's plugins.
std::string plugin_event(const char* plugin, std::string_view tag, std::int64_t step,
                         EventWriter::Clock::time_point when, const std::string& content) {
  return summary_event(tag, step, when, [&](Builder<Value>& value) {
    {
      Builder<Tensor> tensor(value, Value::tensor);
      tensor.add_enum(Tensor::dtype, dtype_string);
      tensor.add_bytes(Tensor::string_val, content);
    }
    Builder<Metadata> metadata(value, Value::metadata);
    Builder<PluginData>(metadata, Metadata::plugin_data)
        .add_string(PluginData::plugin_name, plugin);
  });
}

/// Markdown's indented code block, which nothing within it can end.
std::string code_block(std::string_view text) {
  std::string block;
  while (!text.empty()) {
    const std::size_t length = std::min(text.find('\n'), text.size());
    block += fmt::format("    {}\n", printable(text.substr(0, length)));
    text.remove_prefix(std::min(length + 1, text.size()));
  }
  return block;
}

float saturated(double value) {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  if (std::abs(value) > std::numeric_limits<float>::max()) return value > 0 ? infinity : -infinity;
  return static_cast<float>(value);
}

}  // namespace

std::uint32_t crc32c(std::string_view bytes) {
  std::uint32_t crc = 0xffffffff;
  for (const char byte : bytes)
    crc = (crc >> 8) ^ crc_table[(crc ^ static_cast<unsigned char>(byte)) & 0xff];
  return ~crc;
}

EventWriter::EventWriter(const std::string& folder)
    : file_(folder,
            fmt::format("events.out.tfevents.{:010.0f}.{}.", std::floor(unix_seconds(Clock::now())),
                        system::process_signature())) {
  std::string bytes;
  Builder<Event> event(bytes);
  event.add_double(Event::wall_time, unix_seconds(Clock::now()));
  event.add_string(Event::file_version, "brain.Event:2");
  record(bytes);
  flush();
}

EventWriter::~EventWriter() {
  try {
    flush();
  } catch (const std::exception&) {  // There is nobody to tell.
  }
}

void EventWriter::scalar(std::string_view tag, std::int64_t step, double value,
                         Clock::time_point when) {
  record(summary_event(tag, step, when, [&](Builder<Value>& entry) {
    entry.add_float(Value::simple_value, saturated(value));
  }));
}

void EventWriter::text(std::string_view tag, std::int64_t step, std::string_view text,
                       Clock::time_point when) {
  record(plugin_event("text", tag, step, when, code_block(text)));
}

void EventWriter::overlay(std::string_view heading, const std::vector<Overlay>& charts) {
  std::string bytes;
  {
    Builder<Layout> layout(bytes);
    Builder<Category> category(layout, Layout::category);
    category.add_string(Category::title, printable(heading));
    for (const Overlay& overlay : charts) {
      Builder<Chart> chart(category, Category::chart);
      chart.add_string(Chart::title, printable(overlay.title));
      Builder<Multiline>(chart, Chart::multiline).add_string(Multiline::tag, overlay.pattern);
    }
  }
  record(plugin_event("custom_scalars", "custom_scalars__config__", 0, Clock::now(), bytes));
}

void EventWriter::record(std::string_view event) {
  const std::string length = little_endian<std::uint64_t>(event.size());
  pending_.append(length).append(masked_crc(length)).append(event).append(masked_crc(event));
  if (pending_.size() >= most_pending_bytes) flush();
}

void EventWriter::flush() { file_.append(std::exchange(pending_, {})); }

}  // namespace sprat::report
