// What lets threads share an object that is otherwise constant.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include "base/random.h"

namespace sprat {

/// A value that is made when it is first wanted.
template <typename T>
class Lazy {
 public:
  const T& get(const auto& make) const {
    if (!made_.load(std::memory_order_acquire)) {
      const std::scoped_lock lock(mutex_);
      if (!value_) value_.emplace(make());
      made_.store(true, std::memory_order_release);
    }
    return *value_;
  }

 private:
  mutable std::atomic<bool> made_ = false;
  mutable std::mutex mutex_;
  mutable std::optional<T> value_;
};

/// Objects that threads borrow and give back without a lock. Each thread has a slot where it looks
/// first, so it mostly gets the one that is in its own cache.
template <typename T>
class ObjectPool {
 public:
  ObjectPool() = default;
  ObjectPool(const ObjectPool&) = delete;
  ObjectPool& operator=(const ObjectPool&) = delete;
  ~ObjectPool() {
    for (Slot& slot : slots_) delete slot.object.load();
  }

  /// Calls `use` with one that is idle, or else with what `make` returns.
  auto with(const auto& make, const auto& use) const {
    const std::size_t home = scramble(std::hash<std::thread::id>()(std::this_thread::get_id()));
    std::unique_ptr<T> own;
    for (std::size_t step = 0; !own && step < size; ++step) {
      std::atomic<T*>& object = slots_[(home + step) % size].object;
      if (object.load(std::memory_order_relaxed) != nullptr) own.reset(object.exchange(nullptr));
    }
    if (!own) own = make();
    auto result = use(*own);
    for (std::size_t step = 0; own && step < size; ++step) {
      T* const displaced = slots_[(home + step) % size].object.exchange(own.release());
      own.reset(displaced);
    }
    return result;
  }

 private:
  static constexpr std::size_t size = 256;
  struct alignas(64) Slot {
    std::atomic<T*> object = nullptr;
  };

  mutable std::array<Slot, size> slots_;
};

}  // namespace sprat
