// A graph's step as the instructions of kernels/program.h.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "backend/gpu/kernels/program.h"
#include "base/language.h"
#include "graph/graph.h"

namespace sprat::gpu::general {

// What to do if the variables, or all that a step needs beside them, do not fit.
inline constexpr std::string_view smaller_network =
    tr_later("Use a smaller network, or --device cpu.");
inline constexpr std::string_view smaller_batch = tr_later("Use a smaller batch, or --device cpu.");

/// Hands out the addresses of one space.
class Arena {
 public:
  /// No address is 0, which stands for nothing.
  explicit Arena(Space space) : space_(space), size_(space == variable_space ? 1 : 0) {}

  /// Fails if the space cannot address that many more.
  std::uint32_t take(std::size_t words);
  std::size_t size() const { return size_; }

 private:
  Space space_;
  std::size_t size_;
};

inline std::size_t offset_of(std::uint32_t address) { return address & ((1U << space_shift) - 1); }

/// Appends a record of kernels/program.h.
template <typename Record>
void append(std::vector<std::uint32_t>& words, const Record& record) {
  constexpr std::size_t size = sizeof(Record) / sizeof(std::uint32_t);
  words.resize(words.size() + size);
  std::memcpy(&words[words.size() - size], &record, sizeof(Record));
}

/// The addresses of a `graph::Variable`'s arrays.
struct Slot {
  std::uint32_t value = 0;
  std::uint32_t gradient = 0;
  std::uint32_t mean = 0;
  std::uint32_t square = 0;
  std::uint32_t extra = 0;
  std::uint32_t rule = 0;  ///< Among a turn's `RuleRecord`s.

  bool operator==(const Slot&) const = default;
};

/// The address of a constant 1.
inline constexpr std::uint32_t one_at = 1;

/// A group sums down this many columns, which fill a card's least read of memory.
inline constexpr std::size_t summed_columns = 8;
/// Otherwise it makes about this many elements: few, since each of a thread's waits for memory.
inline constexpr std::size_t block_elements = 512;

/// What a program is made for. It also serves smaller batches, and steps that do not clip.
struct Capacity {
  std::size_t rows = 0;
  bool clips_norm = false;
};

struct Program {
  std::size_t rows = 0;
  /// Forward and back to the first layer, in order. Only these may find a fault.
  std::vector<Instruction> pass;
  /// Then the variables' gradients, any norm of them, and the update. No instruction of a stage
  /// reads what another of that stage makes.
  std::vector<std::vector<Instruction>> stages;
  /// The start of `plan`, which has the lists of `f_columns`.
  std::vector<std::uint32_t> lists;
  Arena values{value_space};
  Arena gradients{gradient_space};

  std::size_t height(const Instruction& code) const { return code.height > 0 ? code.height : rows; }
  std::size_t terms(const Instruction& code) const {
    return code.terms + code.terms_per_row * rows;
  }
};

/// There is a slot for each tensor. A `span` takes the place of every choice of a slice's terms.
Program lower(const graph::Graph& graph, std::span<const Slot> slots, Capacity capacity,
              std::optional<std::size_t> span);

}  // namespace sprat::gpu::general
