#include "backend/gpu/session.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/function_ref.h"
#include "base/text.h"
#include "system/machine.h"

namespace sprat::gpu {
namespace {

/// 256 MiB. OpenCL sets no limit below a buffer's size, but NVIDIA's driver has hung or failed on a
/// fill of 2 GiB (PyOpenCL's issue 395). A piece is also over soon enough for a desktop.
constexpr std::size_t most_transfer_words = std::size_t{1} << 26;

void in_pieces(Range whole, std::size_t most, FunctionRef<void(Range)> take) {
  for (std::size_t first = whole.begin; first < whole.end; first += most)
    take({first, std::min(first + most, whole.end)});
}

}  // namespace

void Array::Release::operator()(Memory* memory) const {
  session->used_ -= words;
  delete memory;
}

Session::Session(const Adapter& adapter, ThreadPool& pool, const Overrides& overrides)
    : device_(adapter.device),
      limits_(adapter.limits),
      overrides_(overrides),
      transfer_words_(overrides.transfer.value_or(most_transfer_words)),
      pool_(pool),
      queue_(adapter.open(device_)),
      budget_(queue_->free_memory() / sizeof(float)) {
  // Its buffers would come out of the memory that the host's own copies need.
  if (adapter.integrated)
    budget_ = std::min(budget_, system::available_memory() / 2 / sizeof(float));
}

std::size_t Session::free_words() const {
  return std::min(budget_ - used_, limits_.largest_buffer / sizeof(float));
}

void Session::require(double words, double largest_array, std::string_view what,
                      std::string_view hint) const {
  const auto refuse = [&](double needed, std::size_t most, std::string_view limit) {
    if (needed <= static_cast<double>(most)) return;
    fail(tr("{}: {} would need {} of the device's memory, but {} {}.", device_.id, translated(what),
            byte_size(4 * needed), translated(limit), byte_size(4 * static_cast<double>(most))),
         std::string(translated(hint)));
  };
  refuse(words, budget_ - used_, tr_later("it can spare"));
  refuse(largest_array, limits_.largest_buffer / sizeof(float), tr_later("its largest buffer is"));
}

Array Session::allocate(std::size_t words, std::string_view what, std::string_view hint) {
  words = std::max<std::size_t>(words, 1);
  require(static_cast<double>(words), static_cast<double>(words), what, hint);
  Array array;
  array.memory_ = {queue_->allocate(words * sizeof(float)).release(), {this, words}};
  used_ += words;
  return array;
}

const Kernel* Session::kernel(const Source& source) {
  std::unique_ptr<Kernel>& kernel = kernels_[source.text];
  if (!kernel) kernel = queue_->compile(source);
  return kernel.get();
}

void Session::write_uncounted(const Array& array, std::size_t first,
                              std::span<const std::byte> bytes) {
  in_pieces({0, bytes.size()}, transfer_words_ * sizeof(float), [&](Range piece) {
    queue_->write(*array.get(), first * sizeof(float) + piece.begin,
                  bytes.subspan(piece.begin, piece.size()));
  });
}

void Session::write_bytes(const Array& array, std::size_t first, std::span<const std::byte> bytes) {
  if (bytes.empty()) return;
  write_uncounted(array, first, bytes);
  ++counters_.uploads;
  counters_.uploaded_bytes += bytes.size();
}

void Session::write_table(const Array& array, std::span<const float> rows, std::size_t first) {
  write(array, rows, first);
  if (first == 0) ++counters_.table_uploads;
}

void Session::read(const Array& array, std::size_t first, std::span<float> values) {
  in_pieces({0, values.size()}, transfer_words_, [&](Range piece) {
    queue_->read(*array.get(), (first + piece.begin) * sizeof(float),
                 std::as_writable_bytes(values.subspan(piece.begin, piece.size())));
  });
  ++counters_.downloads;
  counters_.downloaded_bytes += values.size_bytes();
}

void Session::fill(const Array& array, Range words, std::uint32_t value) {
  if (words.end <= transfer_words_) return queue_->fill(*array.get(), words, value);
  // A driver that mishandles a large size may do the same with a large offset.
  const Source source = fill_source();
  in_pieces(words, transfer_words_, [&](Range piece) {
    const std::uint64_t first = piece.begin;
    queue_->launch({kernel(source),
                    divide_up(piece.size(), source.threads),
                    {.turns = array.get()},
                    {word(first), word(first >> 32), word(piece.size()), value}});
  });
}

void Session::launch(std::span<const Launch> launches) {
  for (const Launch& launch : launches) queue_->launch(launch);
  counters_.launches += launches.size();
}

void Session::replay(Graph& graph, std::size_t launches) {
  graph.replay();
  counters_.launches += launches;
}

void Session::end_burst(std::size_t unfinished) {
  bursts_.push_back(queue_->fence());
  if (bursts_.size() <= unfinished) return;
  while (bursts_.size() > unfinished + 1) bursts_.pop_front();
  bursts_.front()->wait();
  bursts_.pop_front();
  ++counters_.waits;
}

void Session::keep(const Dataset* data) {
  if (std::exchange(kept_, data) != data) kept_table_.reset();
}

std::shared_ptr<const Array> Session::table(const Dataset& data, std::size_t spare_words) {
  if (&data == kept_ && kept_table_) return kept_table_;
  const std::size_t words = data.rows() * data.stride();
  if (words > free_words() || words + spare_words > budget_ - used_) return nullptr;
  auto table = std::make_shared<const Array>(allocate(words, tr_later("the table")));
  write_table(*table, {data.row(0), words});
  if (&data == kept_) kept_table_ = table;
  return table;
}

}  // namespace sprat::gpu
