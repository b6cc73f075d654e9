// What the probe says of a thread whose stack can be sampled. `core/stacks.py` writes it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "system/processes.h"

namespace sprat::doctor {

using Address = std::uint64_t;

/// Where an interpreter keeps things: offsets in bytes, unless they say otherwise.
struct Layout {
  std::uint64_t minor_version = 0;
  Address code_type = 0;  ///< The address of that type,
  Address none = 0;       ///< and of that object.
  std::uint64_t type = 0;

  std::uint64_t c_frame = 0;  ///< In a thread's state, a pointer to what holds `current`; or 0.
  std::uint64_t current = 0;
  // In a frame.
  std::uint64_t previous = 0, code = 0, instruction = 0;
  // In a code object. `bytecode` is 0 before Python 3.11, where a frame has no pointer into it.
  std::uint64_t name = 0, file = 0, line_table = 0, first_line = 0, bytecode = 0;
  // In strings and bytes.
  std::uint64_t length = 0, string_state = 0, ascii_data = 0, compact_data = 0, bytes_data = 0;
  std::uint64_t kind_bit = 0;  ///< Where a string's state has the size of its characters.
};

/// A notebook's cell, which has no file.
struct Cell {
  std::string path;
  std::string label;
  std::string text;
};

struct Announcement {
  enum class Role { script, loop, worker };

  system::ProcessId process = 0;
  Role role{};
  std::uint64_t loader = 0;  ///< A worker's.
  Address thread = 0;
  Address board = 0;
  std::uint64_t token = 0;
  Layout layout;
  std::string folder;                  ///< The current one.
  std::vector<std::string> libraries;  ///< Folders of code that is not the user's.
  std::vector<Cell> cells;
};

/// What the probe keeps up to date in its own memory.
struct Board {
  std::uint64_t token = 0;
  std::uint64_t steps = 0;
  std::uint64_t batches = 0;  ///< Not a count, but it grows while a loader gives any.
  std::uint64_t loader = 0;   ///< The one that was last asked for a batch.
  std::uint64_t tracing = 0;  ///< Not 0 while the probe slows the script.
};

/// From fields of the form key=value, with zero bytes between them. Nothing if it is malformed.
std::optional<Announcement> read_announcement(std::string_view text);

}  // namespace sprat::doctor
