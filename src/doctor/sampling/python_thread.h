// Reads the stack of a Python thread in a process that keeps running.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "doctor/sampling/announcement.h"
#include "doctor/sampling/line_table.h"
#include "system/memory_reader.h"

namespace sprat::doctor {

/// The thread may move on between two reads, so nothing that is read is trusted.
class PythonThread {
 public:
  struct Code {
    std::string function;
    std::string path;
    std::string line_table;
    std::int64_t first_line = 0;
    std::array<Address, 3> strings{};  ///< By these, one that has taken another's place shows.
  };

  /// Valid until the next stack is read.
  struct Activation {
    const Code* code;
    std::int64_t offset;
  };

  explicit PythonThread(const Announcement& said);

  const std::string& refusal() const { return memory_.refusal(); }
  /// Nothing once the process has gone.
  std::optional<Board> board() const;
  /// The outermost first. Empty if no reading held together.
  std::vector<Activation> stack(Address thread);
  /// Of the thread that was announced, and of the interpreter's others.
  Address address() const { return thread_; }
  std::vector<Address> siblings() const;
  Position position(const Activation& activation) const;

 private:
  static constexpr std::size_t page_size = 4096;
  using Page = std::array<std::uint64_t, page_size / 8>;

  std::optional<std::uint64_t> word(Address address);
  std::vector<Activation> read_stack(Address thread, Address& outermost);
  const Code* code_at(Address address);
  std::optional<std::string> read_bytes(Address object, std::uint64_t start, std::uint64_t unit);
  std::optional<std::string> read_string(Address object);

  system::MemoryReader memory_;
  Layout layout_;
  Address thread_;
  Address board_;
  std::uint64_t token_;
  Address outermost_ = 0;
  /// Of the reading under way. Frames lie side by side, so most are read in the same instant.
  std::vector<std::pair<Address, Page>> pages_;
  std::unordered_map<Address, Code> codes_;
};

}  // namespace sprat::doctor
