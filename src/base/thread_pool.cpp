#include "base/thread_pool.h"

#include <algorithm>
#include <chrono>
#include <utility>

namespace sprat {

ThreadPool::ThreadPool(std::size_t size) : size_(std::max<std::size_t>(size, 1)) {}

ThreadPool::~ThreadPool() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  started_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void ThreadPool::run(std::size_t workers, FunctionRef<void(std::size_t)> work) {
  workers = std::min(workers, size_);
  if (workers <= 1) {
    if (workers == 1) work(0);
    return;
  }
  while (threads_.size() + 1 < workers) {
    threads_.emplace_back(&ThreadPool::serve, this, threads_.size() + 1, generation_);
  }
  {
    const std::lock_guard lock(mutex_);
    work_ = &work;
    language_ = current_language();
    workers_ = workers;
    running_ = workers - 1;
    ++generation_;
  }
  started_.notify_all();
  attempt(work, 0);

  std::unique_lock lock(mutex_);
  finished_.wait(lock, [this] { return running_ == 0; });
  if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
}

void ThreadPool::for_each(std::size_t count, FunctionRef<void(std::size_t)> work) {
  std::atomic<std::size_t> next = 0;
  std::mutex failure_mutex;
  std::size_t failed_index = count;
  std::exception_ptr failure;
  run(count, [&](std::size_t) {
    for (std::size_t index = next++; index < count; index = next++) {
      try {
        work(index);
      } catch (...) {
        // Every lower index is already handed out, so it will still be tried.
        next = count;
        const std::lock_guard lock(failure_mutex);
        if (index < failed_index) {
          failed_index = index;
          failure = std::current_exception();
        }
      }
    }
  });
  if (failure) std::rethrow_exception(failure);
}

void ThreadPool::serve(std::size_t worker, std::uint64_t seen) {
  std::unique_lock lock(mutex_);
  while (true) {
    started_.wait(lock, [&] { return closing_ || generation_ != seen; });
    if (closing_) return;
    seen = generation_;
    if (worker >= workers_) continue;
    const auto work = *work_;
    const LanguageScope language(language_);
    lock.unlock();
    attempt(work, worker);
    lock.lock();
    if (--running_ == 0) finished_.notify_one();
  }
}

void ThreadPool::attempt(FunctionRef<void(std::size_t)> work, std::size_t worker) {
  try {
    work(worker);
  } catch (...) {
    const std::lock_guard lock(mutex_);
    if (!error_) error_ = std::current_exception();
  }
}

void Barrier::wait() {
  if (count_ == 1) return;
  const std::uint32_t round = round_.load(std::memory_order_acquire);
  if (arrived_.fetch_add(1, std::memory_order_acq_rel) + 1 == count_) {
    arrived_.store(0, std::memory_order_relaxed);
    round_.store(round + 1);
    if (sleepers_ > 0) {
      const std::lock_guard lock(mutex_);
      passed_.notify_all();
    }
    return;
  }
  // Yielding keeps the spin harmless when there are more threads than free cores.
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(500);
  while (std::chrono::steady_clock::now() < deadline) {
    for (int spin = 0; spin < 2000; ++spin) {
      if (round_.load(std::memory_order_acquire) != round) return;
    }
    std::this_thread::yield();
  }
  // Not `atomic::wait`: where there is no futex, as on Windows, libstdc++ 12's can miss its
  // wake-up.
  std::unique_lock lock(mutex_);
  ++sleepers_;
  passed_.wait(lock, [&] { return round_ != round; });
  --sleepers_;
}

}  // namespace sprat
