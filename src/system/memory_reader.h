// Reads a running process's memory, without stopping it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "system/processes.h"

namespace sprat::system {

/// It takes the rights of a debugger, which a process usually has over itself and its descendants.
class MemoryReader {
 public:
  explicit MemoryReader(ProcessId id);
  MemoryReader(const MemoryReader&) = delete;
  MemoryReader& operator=(const MemoryReader&) = delete;
  ~MemoryReader();

  /// The system's words, if it denied those rights. Empty too if the process has gone.
  const std::string& refusal() const { return refusal_; }

  /// False unless all of it was read.
  bool read(std::uint64_t address, std::span<std::byte> bytes) const;

 private:
  std::intptr_t handle_ = -1;
  std::string refusal_;
};

}  // namespace sprat::system
