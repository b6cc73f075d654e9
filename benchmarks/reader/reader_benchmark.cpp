// Reads one table and prints, as JSON, the time and memory that took. compare.py runs it.
#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>
#include <string>

#include "base/arithmetic.h"
#include "system/linux/kernel_text.h"
#include "table/reader.h"

namespace {

std::atomic<std::size_t> heap_now = 0;
std::atomic<std::size_t> heap_peak = 0;

/// Each block has a header, as long as its alignment, that starts with the block's size.
void* allocate(std::size_t size, std::size_t alignment) {
  size = alignment + sprat::round_up(size, alignment);
  auto* block = static_cast<char*>(std::aligned_alloc(alignment, size));
  if (block == nullptr) throw std::bad_alloc();
  std::memcpy(block, &size, sizeof size);
  const std::size_t now = heap_now += size;
  for (std::size_t peak = heap_peak; peak < now && !heap_peak.compare_exchange_weak(peak, now);) {
  }
  return block + alignment;
}

void release(void* address, std::size_t alignment) {
  if (address == nullptr) return;
  char* block = static_cast<char*>(address) - alignment;
  std::size_t size = 0;
  std::memcpy(&size, block, sizeof size);
  heap_now -= size;
  std::free(block);
}

constexpr std::size_t usual = __STDCPP_DEFAULT_NEW_ALIGNMENT__;

std::size_t at_least_usual(std::align_val_t alignment) {
  return std::max(static_cast<std::size_t>(alignment), usual);
}

double sum_of(const sprat::table::Table& table) {
  double sum = 0;
  for (const sprat::table::Column& column : table.columns) {
    if (column.is_coded()) continue;
    for (std::size_t row = 0; row < table.rows; ++row) sum += column.number(row);
  }
  return sum;
}

}  // namespace

void* operator new(std::size_t size) { return allocate(size, usual); }
void* operator new(std::size_t size, std::align_val_t alignment) {
  return allocate(size, at_least_usual(alignment));
}
void operator delete(void* address) noexcept { release(address, usual); }
void operator delete(void* address, std::size_t) noexcept { release(address, usual); }
void operator delete(void* address, std::align_val_t alignment) noexcept {
  release(address, at_least_usual(alignment));
}
void operator delete(void* address, std::size_t, std::align_val_t alignment) noexcept {
  release(address, at_least_usual(alignment));
}

int main(int count, char** arguments) try {
  if (count != 3) {
    fmt::print(stderr, "usage: reader_benchmark FILE THREADS\n");
    return 2;
  }
  const auto start = std::chrono::steady_clock::now();
  sprat::ThreadPool pool(std::stoul(arguments[2]));
  const sprat::table::Table table = sprat::table::Data(arguments[1]).open({}, pool)->read();
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;

  const auto kibibytes =
      sprat::system::keyed_number(sprat::system::read_small_file("/proc/self/status"), "VmHWM:\t");
  fmt::print(R"({{"seconds": {}, "rows": {}, "sum": {}, "heap": {}, "resident": {}}})"
             "\n",
             seconds.count(), table.rows, sum_of(table), heap_peak.load(),
             kibibytes.value_or(0) * 1024);
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
