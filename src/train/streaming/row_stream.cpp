#include "train/streaming/row_stream.h"

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "base/random.h"
#include "table/budget.h"

namespace sprat::training {
namespace {

/// The rows on disk are shuffled already, so a larger window would gain nothing. This one is
/// refilled seldom enough for a GPU.
constexpr std::size_t most_window_rows = std::size_t{1} << 17;
constexpr std::size_t blocks_per_window = 16;
constexpr std::size_t most_blocks = std::size_t{1} << 14;

}  // namespace

RowStream::RowStream(std::unique_ptr<system::ScratchFile> file, Range rows, RowShape shape,
                     std::size_t memory, std::uint64_t seed)
    : file_(std::move(file)), rows_(rows), shape_(shape), memory_(memory), seed_(seed) {}

std::size_t RowStream::window_rows(std::size_t bytes_beside) const {
  // One window is read while the other is trained on.
  const std::size_t row_bytes = 2 * shape_.stride() * sizeof(float) + bytes_beside;
  const auto bytes = static_cast<std::size_t>(table::part::windows * static_cast<double>(memory_));
  return std::clamp<std::size_t>(bytes / row_bytes, 1, most_window_rows);
}

std::size_t RowStream::steps_per_window(const Job& job) const {
  // Each member has a list of the rows.
  const std::size_t most = window_rows(job.members.size() * sizeof(RowIndex)) / job.batch_size;
  const std::size_t batches = divide_up(rows(), job.batch_size);
  return divide_up(batches, divide_up(batches, std::max<std::size_t>(most, 1)));
}

std::size_t RowStream::steps_per_epoch(const Job& job) const {
  return round_up(divide_up(rows(), job.batch_size), job.shuffle ? steps_per_window(job) : 1);
}

void RowStream::fill(const Job& job, std::uint64_t index, Dataset& window) const {
  const std::uint64_t step = index * steps_per_window(job);
  const std::size_t steps = steps_per_epoch(job);
  const std::size_t first = step % steps * job.batch_size;
  if (job.shuffle) {
    fill_shuffled(step / steps, first, window);
  } else {
    fill_in_order(job.batch_size, first, window);
  }
}

/// Each epoch takes the blocks in another order, so windows are made up anew. The short block
/// stays last, and after it the epoch's first rows come again.
void RowStream::fill_shuffled(std::uint64_t epoch, std::size_t first, Dataset& window) const {
  const std::size_t block =
      std::max(divide_up(window.rows(), blocks_per_window), divide_up(rows(), most_blocks));
  std::vector<std::uint32_t> order(divide_up(rows(), block));
  std::iota(order.begin(), order.end(), 0);
  Random(derive_seed(seed_, epoch)).shuffle(std::span(order).first(rows() / block));
  for (std::size_t slot = 0; slot < window.rows();) {
    const std::size_t place = (first + slot) % rows();
    const std::size_t count =
        std::min({block - place % block, rows() - place, window.rows() - slot});
    const std::size_t row = order[place / block] * block + place % block;
    read({row, row + count}, window, slot);
    slot += count;
  }
}

/// An epoch's last batch may be short. It is made up with copies of no weight, and its own rows
/// weigh that much more, which gives the same mean.
void RowStream::fill_in_order(std::size_t batch, std::size_t first, Dataset& window) const {
  for (std::size_t slot = 0; slot < window.rows(); first = 0) {
    const std::size_t count = std::min(rows() - first, window.rows() - slot);
    read({first, first + count}, window, slot);
    slot += count;
    const std::size_t short_size = slot % batch;
    if (short_size == 0) continue;
    for (std::size_t row = slot - short_size; row < slot; ++row)
      window.weight(row) *= static_cast<float>(batch) / static_cast<float>(short_size);
    for (; slot % batch != 0; ++slot) {
      std::copy_n(window.row(slot - 1), window.stride(), window.row(slot));
      window.weight(slot) = 0;
    }
  }
}

void RowStream::read(Range rows, Dataset& window, std::size_t slot) const {
  file_->read((rows_.begin + rows.begin) * window.stride() * sizeof(float),
              std::span(window.row(slot), rows.size() * window.stride()));
}

}  // namespace sprat::training
