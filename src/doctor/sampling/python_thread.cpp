#include "doctor/sampling/python_thread.h"

#include <algorithm>
#include <cstring>
#include <span>
#include <utility>

#include "base/text.h"

namespace sprat::doctor {
namespace {

constexpr std::size_t longest_chain = 2000;
constexpr std::size_t most_codes = 4096;
constexpr std::uint64_t longest_object = 1 << 20;

template <typename Value>
std::optional<Value> read_value(const system::MemoryReader& memory, Address address) {
  Value value{};
  if (!memory.read(address, std::as_writable_bytes(std::span(&value, 1)))) return {};
  return value;
}

}  // namespace

PythonThread::PythonThread(const Announcement& said)
    : memory_(said.process),
      layout_(said.layout),
      thread_(said.thread),
      board_(said.board),
      token_(said.token) {}

std::optional<Board> PythonThread::board() const {
  const auto board = read_value<Board>(memory_, board_);
  return board && board->token == token_ ? board : std::nullopt;
}

std::optional<std::uint64_t> PythonThread::word(Address address) {
  const Address start = address - address % page_size;
  auto page = std::ranges::find(pages_, start, &std::pair<Address, Page>::first);
  if (page == pages_.end()) {
    const auto fresh = read_value<Page>(memory_, start);
    if (!fresh) return {};
    page = pages_.emplace(pages_.end(), start, *fresh);
  }
  return page->second[(address - start) / 8];
}

std::optional<std::string> PythonThread::read_bytes(Address object, std::uint64_t start,
                                                    std::uint64_t unit) {
  const auto length = read_value<std::uint64_t>(memory_, object + layout_.length);
  if (!length || *length > longest_object) return {};
  std::string bytes(*length * unit, '\0');
  if (!memory_.read(object + start, std::as_writable_bytes(std::span(bytes)))) return {};
  return bytes;
}

std::optional<std::string> PythonThread::read_string(Address object) {
  // Three bits for the size of a character, then "compact", then "ASCII".
  const std::uint32_t state =
      read_value<std::uint32_t>(memory_, object + layout_.string_state).value_or(0) >>
      layout_.kind_bit;
  const std::size_t size = state & 7;
  if ((state & 8) == 0 || (size != 1 && size != 2 && size != 4)) return {};
  if ((state & 16) != 0) return read_bytes(object, layout_.ascii_data, 1);
  const auto units = read_bytes(object, layout_.compact_data, size);
  if (!units) return {};
  std::string text;
  for (std::size_t at = 0; at < units->size(); at += size) {
    std::uint32_t point = 0;
    std::memcpy(&point, units->data() + at, size);
    // Python keeps a byte of a path that is not UTF-8 as a lone surrogate.
    if (point >= 0xdc80 && point <= 0xdcff) {
      text += static_cast<char>(point & 0xff);
    } else {
      append_utf8(point, text);
    }
  }
  return text;
}

const PythonThread::Code* PythonThread::code_at(Address address) {
  std::array<std::uint64_t, 24> words{};
  const std::size_t size = std::max({layout_.name, layout_.file, layout_.line_table}) + 8;
  const auto bytes = std::as_writable_bytes(std::span(words));
  if (size > bytes.size() || !memory_.read(address, bytes.first(size))) return nullptr;
  const auto field = [&](std::uint64_t offset) { return words[std::min(offset, size - 8) / 8]; };
  if (field(layout_.type) != layout_.code_type) return nullptr;

  const std::array strings = {field(layout_.name), field(layout_.file), field(layout_.line_table)};
  const auto first_line =
      static_cast<std::int32_t>(field(layout_.first_line) >> (layout_.first_line % 8 * 8));
  Code& code = codes_[address];
  if (code.strings == strings && code.first_line == first_line) return &code;
  const auto function = read_string(strings[0]);
  const auto path = read_string(strings[1]);
  const auto table = read_bytes(strings[2], layout_.bytes_data, 1);
  if (!function || !path || !table) return nullptr;
  code = {*function, *path, *table, first_line, strings};
  return &code;
}

std::vector<PythonThread::Activation> PythonThread::read_stack(Address thread, Address& outermost) {
  pages_.clear();
  const auto pointer = [&](Address at) { return read_value<Address>(memory_, at).value_or(0); };
  const Address holder = layout_.c_frame > 0 ? pointer(thread + layout_.c_frame) : thread;

  // The frames change by the microsecond and their code does not, so they are all read first.
  std::vector<std::pair<Address, std::uint64_t>> chain;
  std::size_t length = 0;
  for (Address frame = pointer(holder + layout_.current); frame != 0; ++length) {
    const auto code = word(frame + layout_.code);
    const auto instruction = word(frame + layout_.instruction);
    const auto previous = word(frame + layout_.previous);
    if (!code || !instruction || !previous || length > longest_chain) return {};
    // From 3.13 a frame without code marks an entry from C. From 3.14 the low bits are flags.
    const Address untagged = *code & ~Address{3};
    if (untagged != layout_.none) {
      chain.emplace_back(untagged, *instruction);
      outermost = frame;
    }
    frame = *previous;
  }

  std::vector<Activation> stack;
  std::ranges::reverse(chain);
  for (const auto& [address, instruction] : chain) {
    const Code* code = code_at(address);
    const std::int64_t index = static_cast<std::int32_t>(instruction);
    const auto offset = layout_.bytecode > 0
                            ? static_cast<std::int64_t>(instruction - address - layout_.bytecode)
                        : layout_.minor_version == 10 ? 2 * index
                                                      : index;
    // A frame that has not begun points just before its code.
    if (code == nullptr || offset < -2 || offset > std::int64_t{longest_object} * 16) return {};
    if (code->path != "<shim>") stack.push_back({code, offset});  // 3.12's mark of such an entry.
  }
  return stack;
}

std::vector<PythonThread::Activation> PythonThread::stack(Address thread) {
  if (codes_.size() > most_codes) codes_.clear();
  // A frame that returns meanwhile may cut the chain short, so a new end has to be seen twice.
  for (int attempt = 0; attempt < 5; ++attempt) {
    Address outermost = 0;
    std::vector<Activation> found = read_stack(thread, outermost);
    if (!found.empty() && std::exchange(outermost_, outermost) == outermost) return found;
  }
  return {};
}

std::vector<Address> PythonThread::siblings() const {
  // In every release a thread's state begins with its two links in the interpreter's list.
  constexpr std::size_t most_threads = 64;
  std::vector<Address> found;
  for (const Address link : {0, 8}) {
    for (Address at = thread_; found.size() < most_threads; found.push_back(at)) {
      at = read_value<Address>(memory_, at + link).value_or(0);
      if (at == 0) break;
    }
  }
  return found;
}

Position PythonThread::position(const Activation& activation) const {
  return position_of(activation.code->line_table, layout_.minor_version,
                     activation.code->first_line, activation.offset);
}

}  // namespace sprat::doctor
