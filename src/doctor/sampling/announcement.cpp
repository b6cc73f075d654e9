#include "doctor/sampling/announcement.h"

#include <charconv>
#include <map>

#include "base/text.h"

namespace sprat::doctor {
namespace {

/// Takes what stands before the separator off the text.
std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(part.size() + 1, text.size()));
  return part;
}

}  // namespace

std::optional<Announcement> read_announcement(std::string_view text) {
  using Role = Announcement::Role;
  Announcement said;
  std::map<std::string_view, std::uint64_t> numbers;
  for (std::string_view value : split(text, '\0')) {
    const std::string_view key = take_until(value, '=');
    if (key == "role") {
      said.role = value == "worker" ? Role::worker : value == "loop" ? Role::loop : Role::script;
    } else if (key == "folder") {
      said.folder = value;
    } else if (key == "library") {
      said.libraries.emplace_back(value);
    } else if (key == "cell") {
      said.cells.push_back({std::string(take_until(value, '\n')),
                            std::string(take_until(value, '\n')), std::string(value)});
    } else {
      std::from_chars(value.data(), value.data() + value.size(), numbers[key]);
    }
  }
  said.process = static_cast<system::ProcessId>(numbers["process"]);
  said.loader = numbers["loader"];
  said.thread = numbers["thread"];
  said.board = numbers["board"];
  said.token = numbers["token"];
  said.layout = {.minor_version = numbers["minor_version"],
                 .code_type = numbers["code_type"],
                 .none = numbers["none"],
                 .type = numbers["type"],
                 .c_frame = numbers["c_frame"],
                 .current = numbers["current"],
                 .previous = numbers["previous"],
                 .code = numbers["code"],
                 .instruction = numbers["instruction"],
                 .name = numbers["name"],
                 .file = numbers["file"],
                 .line_table = numbers["line_table"],
                 .first_line = numbers["first_line"],
                 .bytecode = numbers["bytecode"],
                 .length = numbers["length"],
                 .string_state = numbers["string_state"],
                 .ascii_data = numbers["ascii_data"],
                 .compact_data = numbers["compact_data"],
                 .bytes_data = numbers["bytes_data"],
                 .kind_bit = numbers["kind_bit"]};
  if (said.process <= 0 || said.token == 0 || said.layout.kind_bit > 27) return {};
  return said;
}

}  // namespace sprat::doctor
