// What a node of a Ray cluster does. The bytes are those of remote/messages.h.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace sprat::tuning {

struct UnpackedData;

/// Once it has its table, several threads may run batches at once.
class Worker {
 public:
  explicit Worker(std::string device);

  const std::string& description() const { return description_; }
  void load(std::string_view table);
  /// `seconds` may be infinite. The result is empty if the request was abandoned.
  std::string run(std::uint64_t request, std::string_view batch, std::size_t threads,
                  double seconds) const;
  /// This request, and all before it.
  void abandon(std::uint64_t request) { abandoned_ = std::max(abandoned_.load(), request); }

 private:
  std::string device_;
  std::string description_;
  std::shared_ptr<const UnpackedData> table_;
  std::atomic<std::uint64_t> abandoned_ = 0;
};

}  // namespace sprat::tuning
