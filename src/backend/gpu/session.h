// An open device: its memory budget, its compiled kernels, and a count of all that goes to it.
#pragma once

#include <algorithm>
#include <deque>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "backend/gpu/sources.h"
#include "base/language.h"

namespace sprat::gpu {

/// How a batch's sums are grouped, in rows. kernels/records.h describes both.
struct Grouping {
  std::size_t slab = 0;
  std::size_t slice = 0;
};

class Session;

/// Four-byte words on the device. Its session must outlive it.
class Array {
 public:
  Array() = default;

  explicit operator bool() const { return memory_ != nullptr; }
  Memory* get() const { return memory_.get(); }
  std::size_t size() const { return memory_.get_deleter().words; }

 private:
  friend Session;

  struct Release {
    Session* session;
    std::size_t words;
    void operator()(Memory* memory) const;
  };

  std::unique_ptr<Memory, Release> memory_{nullptr, {}};
};

class Session {
 public:
  Session(const Adapter& adapter, ThreadPool& pool, const Overrides& overrides);

  const Device& device() const { return device_; }
  const Limits& limits() const { return limits_; }
  const Overrides& overrides() const { return overrides_; }
  const DeviceCounters& counters() const { return counters_; }
  ThreadPool& pool() { return pool_; }
  /// What tuner.h has found out so far.
  std::map<std::string, std::string>& tunings() { return tunings_; }
  /// For work that is not counted.
  Queue& queue() { return *queue_; }

  /// Fixes the choices that decide how a trainer's sums are grouped.
  void follow(Path path, Grouping grouping) {
    overrides_.path = path;
    training_grouping_ = grouping;
  }
  std::optional<Grouping> training_grouping() const { return training_grouping_; }

  /// The most that one more array could hold.
  std::size_t free_words() const;
  static constexpr std::string_view smaller_job =
      tr_later("Use narrower layers, fewer --members or a smaller --batch-size, or --device cpu.");
  /// Fails unless arrays of `words` in all would fit. `what` is a sentence's subject.
  void require(double words, double largest_array, std::string_view what,
               std::string_view hint = smaller_job) const;
  Array allocate(std::size_t words, std::string_view what, std::string_view hint = smaller_job);

  const Kernel* kernel(const Source& source);

  /// Nothing that is queued may use an array that is written or read.
  template <typename Word>
  void write(const Array& array, std::span<const Word> words, std::size_t first = 0) {
    write_bytes(array, first, std::as_bytes(words));
  }
  void write_uncounted(const Array& array, std::size_t first, std::span<const std::byte> bytes);
  void write_table(const Array& array, std::span<const float> rows, std::size_t first = 0);
  void read(const Array& array, std::size_t first, std::span<float> values);

  void fill(const Array& array, Range words, std::uint32_t value);
  void launch(std::span<const Launch> launches);
  void replay(Graph& graph, std::size_t launches);

  /// Ends a burst of launches. Sleeps until at most `unfinished` bursts are left.
  void end_burst(std::size_t unfinished);
  void finish() { end_burst(0); }

  /// Until a call with other data, `data` does not change, so it needs to be uploaded only once.
  void keep(const Dataset* data);
  /// All of `data` on the device. Null if that would leave fewer than `spare_words`.
  std::shared_ptr<const Array> table(const Dataset& data, std::size_t spare_words);

 private:
  friend Array::Release;

  void write_bytes(const Array& array, std::size_t first, std::span<const std::byte> bytes);

  Device device_;
  Limits limits_;
  Overrides overrides_;
  std::size_t transfer_words_;
  std::optional<Grouping> training_grouping_;
  ThreadPool& pool_;
  std::unique_ptr<Queue> queue_;
  std::size_t budget_;  ///< In words.
  std::size_t used_ = 0;
  DeviceCounters counters_;
  std::map<std::string, std::string> tunings_;
  std::map<std::string, std::unique_ptr<Kernel>> kernels_;
  std::deque<std::unique_ptr<Fence>> bursts_;
  const Dataset* kept_ = nullptr;
  std::shared_ptr<const Array> kept_table_;
};

}  // namespace sprat::gpu
