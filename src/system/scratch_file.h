// Space on disk for what does not fit in memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace sprat::system {

/// A file that has no name. No other run can open it or find it stale, and the system takes its
/// space back when it is closed, however the process ends.
class ScratchFile {
 public:
  /// In the cache folder, or if the user has named none and it cannot be written, among the
  /// temporary files. Fails unless `bytes` are free there.
  explicit ScratchFile(std::uint64_t bytes = 0);
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile();

  /// Fails unless the disk has `bytes` more.
  void require_free(std::uint64_t bytes) const;

  // Threads may read and write different parts at once. A write may start past the end.
  template <typename T>
  void write(std::uint64_t offset, std::span<T> items) {
    write_bytes(offset, std::as_bytes(items));
  }
  template <typename T>
  void read(std::uint64_t offset, std::span<T> items) const {
    read_bytes(offset, std::as_writable_bytes(items));
  }

  /// The first `size` bytes, which is more than 0, for as long as this lives. Only once.
  std::string_view map(std::size_t size);

 private:
  // These, the destructor and `map` are each operating system's own.

  /// Makes the file in `folder_`, which exists. Returns why it cannot, or nothing.
  std::string open();
  void write_bytes(std::uint64_t offset, std::span<const std::byte> bytes);
  void read_bytes(std::uint64_t offset, std::span<std::byte> bytes) const;

  [[noreturn]] void fail_because(const std::string& cause) const;

  std::string folder_;
  std::intptr_t handle_ = -1;
  std::string_view mapped_;
};

}  // namespace sprat::system
