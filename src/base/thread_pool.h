#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "base/function_ref.h"
#include "base/language.h"

namespace sprat {

/// Worker threads that start when they are first needed and sleep when idle.
/// The caller works too, so a pool of one starts no thread. One call at a time; calls do not nest.
class ThreadPool {
 public:
  explicit ThreadPool(std::size_t size);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  std::size_t size() const { return size_; }

  /// Calls `work(worker)` on `workers` (at most `size()`) threads at once, and waits for them.
  /// Rethrows one of their exceptions.
  void run(std::size_t workers, FunctionRef<void(std::size_t)> work);

  /// Calls `work(index)` for each index below `count`, handing indices out in order.
  /// Rethrows the exception of the lowest failing index, as a plain loop would.
  void for_each(std::size_t count, FunctionRef<void(std::size_t)> work);

 private:
  void serve(std::size_t worker, std::uint64_t seen);
  void attempt(FunctionRef<void(std::size_t)> work, std::size_t worker);

  std::size_t size_;
  std::vector<std::thread> threads_;
  std::mutex mutex_;
  std::condition_variable started_;
  std::condition_variable finished_;
  const FunctionRef<void(std::size_t)>* work_ = nullptr;
  Language language_ = Language::english;  ///< The caller's.
  std::size_t workers_ = 0;
  std::size_t running_ = 0;
  std::uint64_t generation_ = 0;
  bool closing_ = false;
  std::exception_ptr error_;
};

/// A meeting point for threads that share one training step. The wait is usually microseconds,
/// less than a wake-up costs, so it spins briefly before it sleeps.
class alignas(64) Barrier {
 public:
  explicit Barrier(std::size_t count) : count_(count) {}

  void wait();

 private:
  std::size_t count_;
  std::atomic<std::size_t> arrived_ = 0;
  std::atomic<std::uint32_t> round_ = 0;
  std::atomic<std::uint32_t> sleepers_ = 0;
  std::mutex mutex_;
  std::condition_variable passed_;
};

}  // namespace sprat
